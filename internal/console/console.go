// Package console serves the operator's console and the consumers' portal: pages drawn on the
// server from what package manage lets their caller see.
//
// A page takes its forms at its own URL, where the field "do" names the action. So a refused
// action shows the page again with the reason, and everything works without script.
package console

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
)

// A member of a tenant may paste a schema or a sample. Strangers and consumers have less to say.
const maxForm, maxOutsidersForm = 4 << 20, 64 << 10

const largeFormsAtOnce = 2

// handler answers a request or gives an error. An action may also do neither, to have its page shown.
type handler func(*request) error

type actions map[string]handler

// page is one URL.
type page struct {
	path    string
	show    handler
	actions actions
}

func consolePages() []page {
	return []page{
		{"overview", showOverview, nil},
		{"start", showStart, actions{"set-up": setUp}},
		{"events", showEvents, nil},
		{"events/{id}", showEvent, actions{"replay": replay, "discard": discard, "erase": erase, "retry": retry, "cancel": cancel}},
		{"events/{id}/body.json", downloadEvent, nil},
		{"deliveries", showDeliveries, actions{"retry": retry}},
		{"deliveries/{id}", showDelivery, actions{"retry": retry, "cancel": cancel}},
		{"deliveries/{id}/body.json", downloadDelivery, nil},
		{"dead-letters", showDeadLetters, actions{"retry": retry}},
		{"bulk", showBulk, actions{"start": startJob}},
		{"jobs/{id}", showJob, actions{"stop": stopJob}},
		{"sources", showSources, nil},
		{"sources/{name}", showSource, operate(sources, (*manage.Service).Sources, nil)},
		{"sources/{name}/edit", sources.showEdit, actions{"save": sources.save}},
		{"new/source", sources.showNew, actions{"save": sources.create(showSource)}},
		{"endpoints", showEndpoints, nil},
		{"endpoints/{name}", showEndpoint, operate(endpoints, (*manage.Service).Endpoints, actions{"test": sendTest, "reveal": revealSecret, "retry": retry})},
		{"endpoints/{name}/edit", endpoints.showEdit, actions{"save": endpoints.save}},
		{"new/endpoint", endpoints.showNew, actions{"save": endpoints.create(showEndpoint)}},
		{"routes", showRoutes, nil},
		{"routes/{name}", showRoute, actions{"delete": routes.delete}},
		{"routes/{name}/edit", routes.showEdit, actions{"save": routes.save}},
		{"new/route", routes.showNew, actions{"save": routes.create(showRoute)}},
		{"tester", showTester, actions{"try": tryRoutes}},
		{"contracts", showContracts, nil},
		{"contracts/{source}", showContract, actions{"delete": deleteContract}},
		{"new/contract", showNewContract, actions{"save": addContract}},
		{"consumers", showConsumers, actions{"link": makePortalLink, "save": savePortalOrigins}},
		{"tokens", showTokens, actions{"save": issueToken, "rotate": rotateToken, "revoke": revokeToken}},
		{"audit", showAudit, nil},
		{"quota", showQuota, actions{"save": saveQuota}},
		{"tenants", showTenants, actions{"save": createTenant}},
		{"{rest...}", showNothing, nil},
	}
}

type server struct {
	service *manage.Service
	log     *slog.Logger
	counts  *counts
	pace    *pace
	// largeForms has a place for each form past maxOutsidersForm that is in memory.
	largeForms chan struct{}
}

// Register adds the console, the portal and their assets to a mux.
func Register(mux *http.ServeMux, service *manage.Service, log *slog.Logger) {
	s := server{service, log, &counts{byKey: map[countKey]*countEntry{}}, new(pace), make(chan struct{}, largeFormsAtOnce)}
	add := func(pattern string, admit func(*request) error, p page) {
		mux.Handle("GET "+pattern, s.serve(admit, p))
		if p.actions != nil {
			mux.Handle("POST "+pattern, s.serve(admit, p))
		}
	}
	for _, home := range []string{"/{$}", "/console", "/console/{$}"} {
		add(home, admitAnyone, page{show: showHome})
	}
	add("/console/-/sign-in", admitAnyone, page{show: showSignIn, actions: actions{"sign-in": signIn, "sign-out": signOut}})
	for _, p := range consolePages() {
		add("/console/{tenant}/"+p.path, admitSession, p)
	}
	add("/portal/{ticket}", admitLink, page{show: showSubscriptions})
	for _, p := range portalPages() {
		add("/portal/{ticket}/"+p.path, admitLink, p)
	}
	mux.HandleFunc("GET /assets/{name}", serveAsset)
}

func (s server) serve(admit func(*request) error, p page) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		r := &request{Request: raw, server: s, w: w, ctx: raw.Context(), query: raw.URL.Query(), Site: s.service.Site(raw)}
		r.Self = r.Site.Path + raw.URL.EscapedPath()
		err := admit(r)
		if err == nil && !r.answered && r.Method == http.MethodPost {
			if refusal := r.act(p.actions); refusal != nil {
				r.Problem = r.problemFor(refusal)
			}
		}
		if err == nil && !r.answered {
			err = p.show(r)
		}
		if err != nil && !r.answered {
			r.fail(err)
		}
	})
}

func (r *request) act(choices actions) error {
	limit := int64(maxForm)
	if r.Base == "" || r.Portal != nil {
		limit = maxOutsidersForm
	} else if r.ContentLength < 0 || r.ContentLength > maxOutsidersForm {
		select {
		case r.largeForms <- struct{}{}:
			defer func() { <-r.largeForms }()
		default:
			return problem.New(http.StatusServiceUnavailable, "overloaded", "too many large forms are being sent at once", "Go back, and send it again.")
		}
	}
	r.Body = http.MaxBytesReader(r.w, r.Body, limit)
	if r.ParseForm() != nil {
		return problem.New(http.StatusRequestEntityTooLarge, "form_unreadable", "the form is over "+size(limit)+", or was damaged on the way",
			"Send less, or try again.")
	}
	action := choices[r.PostForm.Get("do")]
	if action == nil {
		return problem.New(http.StatusBadRequest, "unknown_action", "this page has no such action", "Reload the page and try again.")
	}
	if r.Portal != nil {
		if err := r.pace.take(r.Caller, time.Now()); err != nil {
			return err
		}
	}
	if r.Base != "" {
		r.counts.forget(func(key countKey) bool { return key.tenant == r.Tenant && key.actor == r.Caller.Actor })
	}
	return action(r)
}

// admitAnyone refuses only a form that another site sent.
func admitAnyone(r *request) error {
	protection := http.NewCrossOriginProtection()
	// A proxy may have rewritten Host, and over plain HTTP browsers send no Sec-Fetch-Site.
	if public, err := url.Parse(r.Site.URL); err == nil && public.Host != r.Host {
		_ = protection.AddTrustedOrigin(public.Scheme + "://" + public.Host) // public_url was checked
	}
	if protection.Check(r.Request) != nil {
		return problem.New(http.StatusForbidden, "cross_origin", "this form was sent from another site",
			"Open the console itself, and try again there. Behind a proxy that changes Host, set public_url.")
	}
	return nil
}

func admitSession(r *request) (err error) {
	if err := admitAnyone(r); err != nil {
		return err
	}
	if r.Caller, err = r.service.Session(r.ctx, r.sessionTicket()); signedOut(err) {
		return r.redirect(r.Site.Path + "/?next=" + url.QueryEscape(r.Self+queryString(r.query)))
	} else if err != nil {
		return err
	}
	err = r.service.Authorize(r.Caller, r.PathValue("tenant"), manage.Viewer)
	if r.enter(r.PathValue("tenant")); err != nil {
		r.enter(r.homeTenant()) // so that the error has a menu that works
	}
	return err
}

func (r *request) homeTenant() string { return cmp.Or(r.Caller.Tenant, model.DefaultTenant) }

func (r *request) enter(tenant string) { r.Tenant, r.Base = tenant, r.Site.Path+"/console/"+tenant }

func admitLink(r *request) error {
	portal, err := r.service.OpenPortal(r.PathValue("ticket"))
	if r.Portal = &portal; err == nil {
		r.Caller, r.Tenant, r.Base = portal.Caller, portal.Caller.Tenant, r.Site.Path+"/portal/"+r.PathValue("ticket")
	}
	return err
}

func showNothing(r *request) error {
	if r.PathValue("rest") == "" {
		return r.redirect(r.Base + "/overview")
	}
	return noSuchPage()
}

func noSuchPage() error {
	return problem.New(http.StatusNotFound, "not_found", "there is no such page", "Choose one from the menu.")
}

// protect sets the headers that keep a page to itself.
func (r *request) protect() {
	// The console's forms need their Origin, which no-referrer would blank. The portal's URL is its credential.
	framers, referrer := "'none'", "same-origin"
	if r.Portal != nil {
		framers, referrer = cmp.Or(strings.Join(r.Portal.Origins, " "), framers), "no-referrer"
	}
	h := r.w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
		"form-action 'self'; base-uri 'none'; require-trusted-types-for 'script'; frame-ancestors "+framers)
	h.Set("Referrer-Policy", referrer)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-Robots-Tag", "noindex")
	h.Set("Cache-Control", "no-store")
}
