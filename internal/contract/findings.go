package contract

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

const (
	maxListed = 100
	maxText   = 300
	wholeBody = "(body)"
)

// findings collects what is wrong with a contract or an event.
type findings []problem.Mistake

func (f *findings) add(path, format string, args ...any) {
	*f = append(*f, problem.Mistake{Path: path, Detail: fmt.Sprintf(format, args...)})
}

// refusal lists the findings in a stable order, as the validator walks maps.
func (f findings) refusal(code, detail, fix string) error {
	if len(f) == 0 {
		return nil
	}
	slices.SortFunc(f, func(a, b problem.Mistake) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Detail, b.Detail))
	})
	if f = slices.Compact(f); len(f) > maxListed {
		detail += fmt.Sprintf("; %d of %d problems are listed", maxListed, len(f))
	}
	err := problem.New(http.StatusUnprocessableEntity, code, detail, fix)
	for _, m := range f[:min(len(f), maxListed)] {
		err.Errors = append(err.Errors, problem.Mistake{Path: printable(m.Path), Detail: printable(m.Detail)})
	}
	return err
}

// printable makes text that holds a sender's keys fit for a log or a text column.
func printable(text string) string {
	if len(text) > maxText {
		text = strings.ToValidUTF8(text[:maxText], "") + "…"
	}
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return unicode.ReplacementChar
		}
		return c
	}, text)
}

func pathOf(keys []string, more ...string) string {
	keys = slices.Concat(keys, more)
	for i, key := range keys {
		keys[i] = payload.EscapeKey(key)
	}
	return cmp.Or(strings.Join(keys, "."), wholeBody)
}

// addViolations adds the causes of e, with their paths under a prefix. It has
// its own words because the library's quote the event's values.
func (f *findings) addViolations(e *jsonschema.ValidationError, prefix []string) {
	each := func(keys []string, detail string) {
		for _, key := range keys {
			f.add(pathOf(slices.Concat(prefix, e.InstanceLocation), key), "%s", detail)
		}
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			f.addViolations(cause, prefix)
		}
	case *kind.Required:
		each(k.Missing, "is required")
	case *kind.DependentRequired:
		each(k.Missing, "is required beside "+k.Prop)
	case *kind.Dependency:
		each(k.Missing, "is required beside "+k.Prop)
	case *kind.AdditionalProperties:
		each(k.Properties, "is not allowed")
	case *kind.PropertyNames: // the library's location for it is not dependable
		f.add(pathOf(prefix), "has a key that propertyNames does not allow: %s", k.Property)
	default:
		f.add(pathOf(prefix, e.InstanceLocation...), "%s", describe(k))
		if meant := meantBranch(e); meant != nil {
			f.addViolations(meant, prefix)
		}
	}
}

// meantBranch gives the only branch of an anyOf or oneOf that is for the value's type, if there is one.
func meantBranch(e *jsonschema.ValidationError) *jsonschema.ValidationError {
	switch e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		left := slices.DeleteFunc(slices.Clone(e.Causes), func(branch *jsonschema.ValidationError) bool {
			for len(branch.Causes) == 1 {
				branch = branch.Causes[0]
			}
			_, otherType := branch.ErrorKind.(*kind.Type)
			return otherType && len(branch.InstanceLocation) == len(e.InstanceLocation)
		})
		if len(left) == 1 {
			return left[0]
		}
	}
	return nil
}

func describe(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be of type %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *kind.Enum:
		return "must be one of " + marshal(k.Want)
	case *kind.Const:
		return "must be " + marshal(k.Want)
	case *kind.Format:
		if k.Want == "" { // see validator.meter
			return "is not allowed"
		}
		if errors.Is(k.Err, errLargePatterns) {
			return "is too large: " + errLargePatterns.Error()
		}
		if k.Want == "regex" {
			return "must be a regular expression in Go's syntax, which has no lookaround or backreferences"
		}
		return "must have the format " + k.Want
	case *kind.Pattern:
		return "must match " + k.Want
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d items", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d items", k.Want)
	case *kind.MinProperties:
		return fmt.Sprintf("must have at least %d fields", k.Want)
	case *kind.MaxProperties:
		return fmt.Sprintf("must have at most %d fields", k.Want)
	case *kind.UniqueItems:
		return fmt.Sprintf("must not repeat items, but %d and %d are equal", k.Duplicates[0], k.Duplicates[1])
	case *kind.Not:
		return "must not match the schema under not"
	}
	return "does not satisfy " + cmp.Or(strings.Join(k.KeywordPath(), "."), "the schema")
}

func decimal(n *big.Rat) string {
	places, _ := n.FloatPrec()
	return n.FloatString(places)
}
