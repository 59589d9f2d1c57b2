package signature

import (
	"net/url"
	"strings"
)

const formType = "application/x-www-form-urlencoded"

// maxFields bounds the fields that are searched before a request is authentic. It is net/url's bound too.
const maxFields = 10000

func hasMediaType(contentType, want string) bool {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), want)
}

func isForm(contentType string) bool { return hasMediaType(contentType, formType) }

func queryOf(address string) string {
	address, _, _ = strings.Cut(address, "#")
	_, query, _ := strings.Cut(address, "?")
	return query
}

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	name, _ = url.QueryUnescape(name)
	return name
}

// formPair gives the first name=value of that name, still encoded.
func formPair(form, name string) string {
	for n := 0; form != "" && n < maxFields; n++ {
		var pair string
		if pair, form, _ = strings.Cut(form, "&"); nameOf(pair) == name {
			return pair
		}
	}
	return ""
}

func formValue(form, name string) string {
	_, value, _ := strings.Cut(formPair(form, name), "=")
	value, _ = url.QueryUnescape(value)
	return value
}

// formWithout drops some fields and leaves the bytes of the others as they are.
func formWithout(form string, drop func(name string) bool) string {
	var kept strings.Builder
	for pair := range strings.SplitSeq(form, "&") {
		if pair != "" && !drop(nameOf(pair)) {
			kept.WriteString("&")
			kept.WriteString(pair)
		}
	}
	return strings.TrimPrefix(kept.String(), "&")
}

// joinForms appends encoded fields to a form that may be empty.
func joinForms(form, more string) string { return strings.TrimPrefix(form+"&"+more, "&") }
