package payload

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxSteps bounds the work that one path can ask for.
const maxSteps = 64

// Path names a place in a JSON document. The zero Path is the whole document.
type Path struct {
	text  string
	steps []Step
}

// Step is one part of a Path: a key in an object, or a position in an array.
type Step struct {
	Key string
	// Index is Key as a position, or -1 if Key is not a plain whole number.
	Index int
}

// ParsePath reads keys joined by dots, such as items.0.sku. A backslash makes
// the dot or backslash after it part of a key. Nothing else is special.
func ParsePath(text string) (Path, error) {
	p := Path{text: text}
	var key strings.Builder
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || text[i] == '.':
			if key.Len() == 0 {
				return Path{}, fmt.Errorf("the path %q has an empty key; write keys joined by dots, like items.0.sku", text)
			}
			if len(p.steps) == maxSteps {
				return Path{}, errors.New("a path has at most " + strconv.Itoa(maxSteps) + " keys")
			}
			p.steps = append(p.steps, newStep(key.String()))
			key.Reset()
		case text[i] == '\\':
			if i++; i == len(text) || text[i] != '.' && text[i] != '\\' {
				return Path{}, fmt.Errorf(`the path %q has a stray backslash; write \. for a dot in a key and \\ for a backslash`, text)
			}
			key.WriteByte(text[i])
		default:
			key.WriteByte(text[i])
		}
	}
	return p, nil
}

// MustPath is ParsePath for constants. It panics on a mistake.
func MustPath(text string) Path {
	p, err := ParsePath(text)
	if err != nil {
		panic(err)
	}
	return p
}

var keyEscaper = strings.NewReplacer(`\`, `\\`, `.`, `\.`)

// EscapeKey writes one key as ParsePath reads it.
func EscapeKey(key string) string { return keyEscaper.Replace(key) }

func newStep(key string) Step {
	if n, err := strconv.Atoi(key); err == nil && n >= 0 && strconv.Itoa(n) == key {
		return Step{Key: key, Index: n}
	}
	return Step{Key: key, Index: -1}
}

// String gives the path as it was written.
func (p Path) String() string { return p.text }

// Steps gives the path's parts. The caller must not change them.
func (p Path) Steps() []Step { return p.steps }
