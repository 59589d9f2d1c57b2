package catalog

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/hooklab/hooklab/problem"
)

// The codes of the catalog's refusals.
const (
	CodeInvalid    = "invalid_resource"
	CodeNotFound   = "not_found"
	CodeNameTaken  = "name_taken"
	CodeTokenTaken = "token_taken"
	CodeFromFile   = "declared_in_file"
	// CodeKeyMismatch says that the database needs another encryption key.
	CodeKeyMismatch = "encryption_key_mismatch"
)

// Past this many, a document is not one that somebody is about to correct by hand.
const maxMistakes = 500

// checker collects the mistakes under one path of a document, such as "endpoints.0.retry".
type checker struct {
	path  string
	found *[]problem.Mistake
}

func newChecker() checker { return checker{found: new([]problem.Mistake)} }

func (c checker) at(field string) checker {
	if c.path != "" && field != "" {
		c.path += "."
	}
	c.path += field
	return c
}

func (c checker) item(i int) checker { return c.at(fmt.Sprint(i)) }

func (c checker) full() bool { return len(*c.found) >= maxMistakes }

func (c checker) failf(format string, args ...any) {
	if !c.full() {
		*c.found = append(*c.found, problem.Mistake{Path: c.path, Detail: fmt.Sprintf(format, args...)})
	}
}

var indirectSuffix = regexp.MustCompile(`_(env|file)(\.\d+)?$`)

// failed says whether the value here, or one that holds it, has a mistake already.
func (c checker) failed() bool {
	for _, m := range *c.found {
		path := m.Path
		if strings.Contains(path, "_env") || strings.Contains(path, "_file") { // far quicker than the pattern
			path = indirectSuffix.ReplaceAllString(path, "")
		}
		if path == c.path || path == "" && m.Detail == notAnObject || strings.HasPrefix(c.path, path+".") {
			return true
		}
	}
	return false
}

// rejectf is failf for a value that has been decoded, and so is silent when decoding it failed.
func (c checker) rejectf(format string, args ...any) {
	if !c.full() && !c.failed() {
		c.failf(format, args...)
	}
}

var indexBrackets = strings.NewReplacer("[", ".", "]", "")

// adopt takes over another package's refusal of the value here.
func (c checker) adopt(err error) {
	p, isProblem := errors.AsType[*problem.Error](err)
	switch {
	case err == nil:
	case !isProblem:
		c.rejectf("%v", err)
	case len(p.Errors) == 0:
		c.rejectf("%s. %s", strings.TrimSuffix(p.Detail, "."), p.Fix)
	default:
		for _, m := range p.Errors {
			c.at(strings.TrimPrefix(indexBrackets.Replace(m.Path), ".")).rejectf("%s", m.Detail)
		}
	}
}

// err gives every mistake so far as one refusal of a thing such as "endpoint", or nil.
func (c checker) err(thing string) error {
	if len(*c.found) == 0 {
		return nil
	}
	p := problem.New(http.StatusUnprocessableEntity, CodeInvalid, "the "+thing+" is not valid", "Correct each field that errors lists.")
	p.Errors = *c.found
	return p
}

func notFound(kind, name string) error {
	return problem.New(http.StatusNotFound, CodeNotFound, fmt.Sprintf("there is no %s %s", kind, quote(name)), "Check the name against the list of "+kind+"s.")
}

func nameTaken(kind, name string) error {
	return problem.New(http.StatusConflict, CodeNameTaken, fmt.Sprintf("the %s %q exists already", kind, name), "Choose another name.")
}

func fromFile(thing string) error {
	return problem.New(http.StatusConflict, CodeFromFile, thing+" is declared in the config file", "Change it there, and reload the gateway.")
}

// quote shows an offending value, safely and briefly.
func quote(value string) string { return fmt.Sprintf("%.80q", value) }
