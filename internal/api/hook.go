package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
)

func (a *API) hook(w http.ResponseWriter, r *http.Request) {
	var verifier *signature.Verifier
	source := a.Catalog.Source(cmp.Or(r.PathValue("tenant"), model.DefaultTenant), r.PathValue("source"))
	if source != nil {
		verifier = source.Verifier(time.Now())
	}
	if verifier == nil {
		a.refuse(w, a.Intake.Refuse(intake.Refusal{}, problem.New(http.StatusNotFound, "source_not_found", "no source takes webhooks at this path",
			"Post to /hooks/{source} or /hooks/{tenant}/{source}. An application posts to /api/v1/publish/{type}.")))
		return
	}
	if r.Method != http.MethodPost && (r.Method != http.MethodGet || !verifier.AllowsGET()) {
		wrongMethod(w)
		return
	}
	raw, room, err := a.bodies.read(w, r, source.Tenant, source.BodyLimit)
	defer room.release()
	if err != nil {
		a.refuse(w, a.Intake.Refuse(intake.Refusal{Source: source, Header: r.Header, Size: r.ContentLength}, err))
		return
	}

	reply, receipt, err := a.Intake.Hook(r.Context(), source, signature.Request{
		Method: r.Method, URL: a.Catalog.Settings().BaseURL(r) + r.URL.RequestURI(), Header: r.Header,
		Body: payload.New(raw, r.Header.Get("Content-Type"), r.Header.Get("Content-Encoding"), source.BodyLimit),
	})
	if err != nil {
		a.refuse(w, err)
		return
	}
	if receipt.EventID != 0 {
		w.Header()["Hooklab-Event-Id"] = []string{receipt.EventID.Text(model.EventPrefix)}
	}
	if receipt.Duplicate {
		w.Header().Set("Hooklab-Duplicate", "true")
	}
	reply.Write(w)
}
