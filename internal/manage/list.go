package manage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

const (
	defaultLimit = 50
	briefScan    = 5000
	// MaxLimit is the longest page.
	MaxLimit = 1000
)

// List is a page of a list, newest first.
type List[T any] struct {
	Items []T    `json:"items"`
	Next  Cursor `json:"next" nullable:"true" doc:"The cursor of the next page, or null at the end. A filtered page can be short, even empty, and still have one."`
}

// Cursor is a place in a list, or "" for none.
type Cursor string

// MarshalJSON writes null for none.
func (c Cursor) MarshalJSON() ([]byte, error) {
	if c == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(c))
}

// Paging selects a page of a list.
type Paging struct {
	Cursor Cursor    `query:"cursor" doc:"The next of the page before."`
	Limit  int       `query:"limit" default:"50" minimum:"1" doc:"The most items. More than 1000 counts as 1000."`
	Since  time.Time `query:"since" doc:"Only what was made at or after this time."`
	Until  time.Time `query:"until" doc:"Only what was made before this time."`

	scan int
}

// Briefly has a filtered list look at fewer rows before it gives a cursor, for someone who is waiting for a page.
func (p Paging) Briefly() Paging {
	p.scan = briefScan
	return p
}

// span also checks the list's other filters, by name, for text that no database would take.
func (p Paging) span(filters map[string]string) (store.Span, error) {
	for _, name := range slices.Sorted(maps.Keys(filters)) {
		if !utf8.ValidString(filters[name]) || strings.ContainsFunc(filters[name], unicode.IsControl) {
			return store.Span{}, invalidParameter(name, "is not printable text")
		}
	}
	before, ok := model.ParseID("", string(p.Cursor))
	if !ok && p.Cursor != "" {
		return store.Span{}, invalidParameter("cursor", "is not the next of an earlier page")
	}
	return store.Span{Since: p.Since, Until: p.Until, Before: before, Scan: p.scan, Limit: min(cmp.Or(max(p.Limit, 0), defaultLimit), MaxLimit)}, nil
}

// InvalidParameters refuses a request's parameters.
func InvalidParameters(mistakes ...problem.Mistake) *problem.Error {
	p := problem.New(http.StatusUnprocessableEntity, "invalid_parameter", "the request has a parameter that is not valid",
		"Correct each one that errors lists. /api/v1/openapi.json describes them.")
	p.Errors = mistakes
	return p
}

func invalidParameter(name, detail string) error {
	return InvalidParameters(problem.Mistake{Path: name, Detail: detail})
}

// oneOf checks an optional parameter.
func oneOf[T ~string](name string, value T, choices ...T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return invalidParameter(name, fmt.Sprintf("is not one of %v", choices))
}

func listOf[T, V any](items []T, next model.ID, view func(T) V) List[V] {
	list := List[V]{Items: make([]V, len(items))}
	for i, item := range items {
		list.Items[i] = view(item)
	}
	if next != 0 {
		list.Next = Cursor(next.Text(""))
	}
	return list
}

// catalogList reads a page of one of the catalog's lists.
func catalogList[V any](p Paging, f catalog.Filter, read func(catalog.Filter) (catalog.Page[V], error)) (List[V], error) {
	span, err := p.span(nil)
	if err != nil {
		return List[V]{}, err
	}
	f.Before, f.Limit, f.Since, f.Until = span.Before, span.Limit, span.Since, span.Until
	page, err := read(f)
	return listOf(page.Items, page.Next, func(v V) V { return v }), err
}

// InvalidBody refuses a request for what is wrong with its body.
func InvalidBody(mistakes ...problem.Mistake) *problem.Error {
	p := problem.New(http.StatusUnprocessableEntity, "invalid_request", "the request's body is not valid",
		"Correct what errors lists. /api/v1/openapi.json describes the fields.")
	p.Errors = mistakes
	return p
}
