package signature

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/payload"
)

// event is an authentic request, with the body that will be kept.
type event struct {
	header http.Header
	body   *payload.Body
}

// finder gives a value in an event, or "" if it has none.
type finder func(event) string

func (h header) find(e event) string { return h.get(e.header) }

// field finds a string or a number at a path that a provider documents.
func field(path string) finder {
	return func(e event) string { return scalar(lookup(e.body, path)) }
}

func scalar(v gjson.Result) string {
	if v.Type == gjson.Number {
		return v.Raw
	}
	return v.Str
}

func firstOf(finders ...finder) finder {
	return func(e event) string {
		for _, find := range finders {
			if value := find(e); value != "" {
				return value
			}
		}
		return ""
	}
}

// dotted joins the values that are present.
func dotted(finders ...finder) finder {
	return func(e event) (joined string) {
		for _, find := range finders {
			if value := find(e); joined == "" {
				joined = value
			} else if value != "" {
				joined += "." + value
			}
		}
		return joined
	}
}

// allOf joins values so that different ones never give the same text. Part of an id is no id.
func allOf(finders ...finder) finder {
	if len(finders) == 1 {
		return finders[0]
	}
	return func(e event) string {
		values := make([]string, len(finders))
		for i, find := range finders {
			value := find(e)
			if value == "" {
				return ""
			}
			values[i] = strconv.Quote(value)
		}
		return strings.Join(values, ",")
	}
}

// withAction is the event that a header names, and the body's action if it has one.
func withAction(name string) finder {
	kind, action := named(name), field("action")
	both := dotted(kind.find, action)
	return func(e event) string {
		if kind.find(e) == "" {
			return ""
		}
		return both(e)
	}
}

// common finds the value that all of a list share.
func common(path string) finder {
	return func(e event) string {
		values := lookup(e.body, path).Array()
		if len(values) == 0 || slices.ContainsFunc(values, func(v gjson.Result) bool { return v.Raw != values[0].Raw }) {
			return ""
		}
		return scalar(values[0])
	}
}

// batchType is the type that all of a batch's events share, or else "batch".
func batchType(name string) finder {
	return firstOf(common("#."+name), func(event) string { return "batch" })
}

// sendgridID stands for the ids of all of a batch's events: one that is
// batched anew may hold others, so it must not pass for a duplicate.
func sendgridID(e event) string {
	var ids []string
	for _, item := range lookup(e.body, "@this").Array() {
		id := scalar(item.Get("sg_event_id"))
		if id == "" {
			return ""
		}
		ids = append(ids, strconv.Quote(id))
	}
	if len(ids) == 0 {
		return ""
	}
	slices.Sort(ids)
	return digest(strings.Join(ids, ","))
}

func digest[T string | []byte](v T) string {
	sum := sha256.Sum256([]byte(v))
	return hex.EncodeToString(sum[:])
}

// override compiles the fields that a user named. Without any, it gives nil.
func (c Config) override(fields []Field, join func(...finder) finder) (finder, error) {
	if len(fields) == 0 {
		return nil, nil
	}
	finders := make([]finder, len(fields))
	for i, f := range fields {
		switch {
		case (f.Header == "") == (f.Path == ""):
			return nil, errors.New("each field needs either a header or a path")
		case slices.Contains(CredentialHeaders(c), http.CanonicalHeaderKey(f.Header)):
			return nil, fmt.Errorf("the header %s is a credential", f.Header)
		case f.Header != "":
			if err := checkHeaderName(f.Header); err != nil {
				return nil, err
			}
			finders[i] = named(f.Header).find
		default:
			path, err := payload.ParsePath(f.Path)
			if err != nil {
				return nil, err
			}
			finders[i] = func(e event) string { return e.body.Get(path).Text() }
		}
	}
	return join(finders...), nil
}
