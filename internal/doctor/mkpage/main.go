// Command mkpage builds the doctor's offline page: one HTML file with the Go code in it as Wasm.
//
//	go run ./internal/doctor/mkpage dist/doctor.html
package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/hooklab/hooklab/internal/report"
	"github.com/hooklab/hooklab/signature"
)

var (
	//go:embed page.html
	page string
	//go:embed page.js
	script string
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: mkpage OUTPUT.html")
		os.Exit(2)
	}
	if err := build(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "mkpage:", err)
		os.Exit(1)
	}
}

func build(output string) error {
	wasm, err := compile()
	if err != nil {
		return err
	}
	root, err := goCommand("env", "GOROOT").Output()
	if err != nil {
		return err
	}
	runtime, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return err
	}
	// A browser hashes scripts and styles after it has turned CRLF into LF.
	unix := strings.NewReplacer("\r\n", "\n").Replace
	var html bytes.Buffer
	err = template.Must(template.New("").Funcs(template.FuncMap{"hash": cspHash}).Parse(page)).Execute(&html, struct {
		Style, Script, Wasm string
		Providers           []string
	}{unix(report.Style), unix(string(runtime) + script), base64.StdEncoding.EncodeToString(wasm), signature.Providers()})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
		return err
	}
	return os.WriteFile(output, html.Bytes(), 0o644)
}

// compile gives the page's program, compressed with gzip.
func compile() ([]byte, error) {
	dir, err := os.MkdirTemp("", "hooklab-wasm")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "doctor.wasm")
	cmd := goCommand("build", "-trimpath", "-ldflags=-s -w", "-o", path, "github.com/hooklab/hooklab/internal/doctor/wasm")
	cmd.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("building the Wasm: %w", err)
	}
	wasm, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	zw := gzip.NewWriter(&packed)
	_, err = zw.Write(wasm)
	err = errors.Join(err, zw.Close())
	return packed.Bytes(), err
}

func goCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	return cmd
}

func cspHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
