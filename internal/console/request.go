package console

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/problem"
)

// request is one visit to a page. Templates read its exported fields.
type request struct {
	*http.Request
	Caller manage.Caller
	Tenant string
	Site   manage.Site
	// Base starts every link within the tenant or the portal, and is "" for someone who is in neither.
	Base string
	// Self is the path of the page that is shown.
	Self string
	// Portal is nil in the console.
	Portal *manage.Portal
	// Problem is why the form that was sent was refused.
	Problem *problem.Error
	// Revealed are credentials to show this once.
	Revealed []credential

	server
	w        http.ResponseWriter
	ctx      context.Context
	query    url.Values
	answered bool
}

type credential struct {
	Label, Value, Hint string
	// OldUntil is when the one that it replaces stops working.
	OldUntil time.Time
}

func (r *request) reveal(c credential) {
	if c.Value != "" {
		r.Revealed = append(r.Revealed, c)
	}
}

// Param gives a query parameter.
func (r *request) Param(name string) string { return strings.TrimSpace(r.query.Get(name)) }

// Sent gives a field of the form that was sent.
func (r *request) Sent(name string) string { return strings.TrimSpace(r.PostForm.Get(name)) }

func (r *request) paging() manage.Paging {
	return manage.Paging{Cursor: manage.Cursor(r.Param("cursor"))}.Briefly()
}

func (r *request) show(template, title string, data any) error {
	var page bytes.Buffer
	if err := templates()[template].Execute(&page, view{r, title, data}); err != nil {
		return err
	}
	status := http.StatusOK
	if r.Problem != nil {
		status = r.Problem.Status
	}
	return r.send(status, "text/html; charset=utf-8", page.Bytes())
}

func (r *request) send(status int, contentType string, body []byte) error {
	r.protect()
	r.answered = true
	r.w.Header().Set("Content-Type", contentType)
	r.w.WriteHeader(status)
	_, _ = r.w.Write(body) // a browser that has gone needs no answer
	return nil
}

func (r *request) redirect(to string) error {
	r.w.Header().Set("Location", to)
	return r.send(http.StatusSeeOther, "text/plain", nil)
}

// done ends an action at a page, which shows one of the notices.
func (r *request) done(path, notice string) error { return r.redirect(path + "?done=" + notice) }

// doneUnless is done at the page that sent the form, with its filters, unless the action failed.
func (r *request) doneUnless(err error, notice string) error {
	if err != nil {
		return err
	}
	r.query.Set("done", notice)
	return r.redirect(r.Self + queryString(r.query))
}

func (r *request) fail(err error) {
	r.Problem = r.problemFor(err)
	if err := r.show("error", sentence(r.Problem.Detail), nil); err != nil {
		r.problemFor(err).Write(r.w)
	}
}

func (r *request) problemFor(err error) *problem.Error {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		return p
	}
	r.log.Error("a page failed", "page", r.Pattern, "error", err)
	return problem.New(http.StatusInternalServerError, "internal_error", "the page failed", "Try again. The gateway's log has the cause.")
}

func queryString(query url.Values) string {
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}
