package payload

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"
)

// maxFields is net/url's own bound. A longer form is treated as opaque bytes.
const maxFields = 10000

// form is a list of fields in the order of their first appearance.
type form struct {
	names  []string
	values map[string][]string
	count  int
}

func parseForm(body []byte, contentType string) Value {
	f := form{values: map[string][]string{}}
	var ok bool
	switch mediaType, params, _ := mime.ParseMediaType(contentType); mediaType {
	case "application/x-www-form-urlencoded":
		ok = f.readEncoded(strings.TrimRight(string(body), "\r\n"))
	case "multipart/form-data":
		ok = f.readMultipart(body, params["boundary"])
	}
	if !ok {
		return Value{}
	}
	if inner := f.values["payload"]; f.count == 1 && len(inner) == 1 {
		if v := Parse([]byte(inner[0])); v.Kind() == Object || v.Kind() == Array {
			return v
		}
	}
	return Parse(f.json())
}

func (f *form) add(name, value string) bool {
	if f.values[name] == nil {
		f.names = append(f.names, name)
	}
	f.values[name] = append(f.values[name], value)
	f.count++
	return f.count <= maxFields
}

// readEncoded refuses prose, XML and broken JSON that only carry a form's label.
func (f *form) readEncoded(body string) bool {
	for pair := range strings.SplitSeq(body, "&") {
		if pair == "" {
			continue
		}
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if nameErr != nil || valueErr != nil || strings.ContainsAny(rawName, "{}\"<> \t\r\n\x00") || !f.add(name, value) {
			return false
		}
	}
	return strings.Contains(body, "=")
}

// readMultipart reads the text fields and leaves files out.
func (f *form) readMultipart(body []byte, boundary string) bool {
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := parts.NextPart()
		if err != nil {
			return errors.Is(err, io.EOF) && f.count > 0
		}
		if part.FileName() != "" {
			continue
		}
		value, err := io.ReadAll(part)
		if err != nil || !f.add(part.FormName(), string(value)) {
			return false
		}
	}
}

// json writes an object of strings, with an array for a name that repeats.
func (f *form) json() []byte {
	out := []byte{'{'}
	for i, name := range f.names {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(AppendString(out, name), ':')
		values := f.values[name]
		if len(values) == 1 {
			out = AppendString(out, values[0])
			continue
		}
		out = append(out, '[')
		for _, value := range values {
			out = append(AppendString(out, value), ',')
		}
		out[len(out)-1] = ']'
	}
	return append(out, '}')
}
