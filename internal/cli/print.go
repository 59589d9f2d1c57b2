package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// printer shows a gateway's answers: as they came under --json, and otherwise for people.
type printer struct {
	out, notes io.Writer
	asJSON     bool
}

// actsOnTerminal is a character that moves the cursor, starts an escape sequence or reorders text.
func actsOnTerminal(c rune) bool {
	return unicode.IsControl(c) || unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printable makes one line of text that came from elsewhere. Its escapes are JSON's, so compact JSON keeps its meaning.
func printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, actsOnTerminal) {
		return text
	}
	var b strings.Builder
	for _, c := range text {
		if actsOnTerminal(c) {
			fmt.Fprintf(&b, `\u%04x`, c)
		} else {
			b.WriteRune(c)
		}
	}
	return b.String()
}

// encodeJSON leaves <, > and & as they are. Its values are the program's own, or were checked.
func encodeJSON(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("cli: encoding %T: %v", value, err))
	}
	return bytes.TrimSpace(b.Bytes())
}

// showJSON prints valid JSON on one line.
func (p printer) showJSON(text string) error {
	_, err := fmt.Fprintln(p.out, printable(string(encodeJSON(json.RawMessage(text)))))
	return err
}

// show prints an object, a field on each line. An answer with no body prints nothing.
func (p printer) show(object gjson.Result) error {
	if !object.Exists() {
		return nil
	} else if p.asJSON {
		return p.showJSON(object.Raw)
	}
	w := p.columns()
	for name, value := range object.ForEach {
		if value.Raw != "{}" {
			fmt.Fprintf(w, "%s\t%s\n", printable(name.String()), cell(name.Str, value))
		}
	}
	return w.Flush()
}

// table prints the named fields of each item, under headings.
func (p printer) table(items []gjson.Result, fields ...string) error {
	w := p.columns()
	fmt.Fprintln(w, strings.ToUpper(strings.Join(fields, "\t")))
	row := make([]string, len(fields))
	for _, item := range items {
		for i, field := range fields {
			row[i] = cell(field, item.Get(field))
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	return w.Flush()
}

func (p printer) columns() *tabwriter.Writer { return tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0) }

// cell shows a value. Numbers keep their digits, and times lose their fractions.
func cell(field string, value gjson.Result) string {
	text := value.Raw
	if value.Type == gjson.String || value.Type == gjson.Null {
		text = value.Str
	}
	if field == "at" || strings.HasSuffix(field, "_at") || strings.HasSuffix(field, "_until") {
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return at.Local().Format(time.RFC3339)
		}
	}
	return cmp.Or(printable(text), "-")
}
