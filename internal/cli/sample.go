package cli

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// sampleHeader reads the values of --header.
func sampleHeader(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, usagef("write --header as 'Name: value'")
		}
		header.Add(name, strings.TrimSpace(value))
	}
	return header, nil
}

// maxInputFile is ten times the gateway's default body limit, which leaves room for a HAR file.
const maxInputFile = 250 << 20

// readExactly reads a file, or standard input for "-", and changes no byte of it.
func readExactly(cmd *cobra.Command, path string) ([]byte, error) {
	in := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	data, err := io.ReadAll(io.LimitReader(in, maxInputFile+1))
	if len(data) > maxInputFile {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxInputFile>>20)
	}
	if isUTF16(data) {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: %s is UTF-16, and is taken byte for byte. Save it as UTF-8, unless the sender uses UTF-16.\n", path)
	}
	return data, err
}

func isUTF16(text []byte) bool {
	return bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff"))
}
