// Package report writes one request and its verdict as a redacted HTML page
// that is safe to attach to a ticket. It is never given a secret.
package report

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"html/template"
	"io"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/doctor"
	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/signature"
)

var (
	// Style is the page's CSS, which the doctor's offline page shares.
	//go:embed style.css
	Style string
	//go:embed report.html
	source string
)

// Report is what a page shows.
type Report struct {
	Verdict doctor.Verdict
	// Request has had its credentials masked by whoever knows the secret.
	Request signature.Request
	At      time.Time
	// Sensitive extends the words that make a name sensitive.
	Sensitive []string
}

// Write writes the page, which has no script and loads nothing.
func (r Report) Write(w io.Writer) error {
	page, err := template.New("").Parse(source)
	if err != nil {
		return err
	}
	redactor := redact.New(r.Sensitive)
	body := redactor.Body(r.Request.Body)
	return page.Execute(w, struct {
		Verdict               doctor.Verdict
		At, Method, URL, JSON string
		Header                http.Header
		Body                  redact.View
		Style                 template.CSS
	}{
		r.Verdict, r.At.UTC().Format(time.RFC3339), r.Request.Method, redactor.URL(r.Request.URL), indented(body.JSON),
		redactor.Headers(r.Request.Header), body, template.CSS(Style),
	})
}

// indented leaves deeply nested JSON as it is, since indenting multiplies its size by its depth.
func indented(text []byte) string {
	const maxGrowth = 64 << 20
	var out bytes.Buffer
	if nestingOf(text)*len(text) > maxGrowth || json.Indent(&out, text, "", "  ") != nil {
		return string(text)
	}
	return out.String()
}

// nestingOf counts brackets in strings too, which is near enough.
func nestingOf(text []byte) (deepest int) {
	depth := 0
	for _, c := range text {
		switch c {
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth = max(depth-1, 0)
		}
	}
	return deepest
}
