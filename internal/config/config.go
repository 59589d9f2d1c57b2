// Package config reads the config file: YAML in, and either a catalog.File or
// every mistake, each with its line, out.
package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hooklab/hooklab/internal/catalog"
)

// File is a valid config file, with its secrets read in.
type File = catalog.File

// Error lists everything that is wrong with a file, in the order of its lines.
type Error struct {
	File     string
	Mistakes []Mistake
}

// Mistake is one thing wrong. It never shows a secret.
type Mistake struct {
	Line int
	// Path is such as "endpoints.0.retry", or "" for the file as a whole.
	Path, Detail string
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Mistakes))
	for i, m := range e.Mistakes {
		if m.Path != "" {
			m.Path += ": "
		}
		lines[i] = fmt.Sprintf("%s:%d: %s%s", e.File, m.Line, m.Path, m.Detail)
	}
	return strings.Join(lines, "\n")
}

// Load reads and validates a config file. If it could be read and has mistakes, the error is an *Error.
func Load(path string, getenv func(string) (string, bool)) (*File, error) {
	return load(path, getenv, func(Mistake) bool { return false })
}

var aboutSecret = regexp.MustCompile(`^((sources|endpoints)\.\d+|endpoint_defaults)\.\w+_(env|file)(\.|$)`)

// LoadWithoutSecrets is Load for a machine that may not have the file's secrets.
// The File is good for its Try and RetryWaits alone.
func LoadWithoutSecrets(path string) (*File, error) {
	return load(path, os.LookupEnv, func(m Mistake) bool { return aboutSecret.MatchString(m.Path) })
}

func load(path string, getenv func(string) (string, bool), excused func(Mistake) bool) (*File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the config file: %w", err)
	}
	doc := parse(text)
	if doc.json == nil {
		return nil, &Error{path, doc.mistakes}
	}
	outside := outside{getenv: getenv, folder: filepath.Dir(path)}
	file, found := catalog.ParseFile(doc.json, catalog.Outside{Env: outside.env, File: outside.file})
	mistakes := doc.mistakes
	for _, m := range found {
		if !doc.reported(m.Path) {
			line, path := doc.locate(m.Path)
			mistakes = append(mistakes, Mistake{line, path, m.Detail})
		}
	}
	if mistakes = slices.DeleteFunc(mistakes, excused); len(mistakes) > 0 {
		slices.SortStableFunc(mistakes, func(a, b Mistake) int { return cmp.Compare(a.Line, b.Line) })
		return nil, &Error{path, mistakes}
	}
	return file, nil
}
