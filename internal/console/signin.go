package console

import (
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/problem"
)

// SignInLink signs the operator in once, at the gateway whose root is at base.
func SignInLink(service *manage.Service, base string) string {
	return base + "/console/-/sign-in?code=" + service.NewSignInCode()
}

func signedOut(err error) bool { return problem.Code(err) == "unauthorized" }

func showHome(r *request) (err error) {
	if r.Caller, err = r.service.Session(r.ctx, r.sessionTicket()); signedOut(err) {
		return r.show("sign_in", "Sign in", nil)
	} else if err != nil {
		return err
	}
	r.enter(r.homeTenant())
	return r.redirect(r.nextPage(r.Base + "/overview"))
}

func showSignIn(r *request) error {
	if code := r.Param("code"); code != "" && r.Method == http.MethodGet {
		ticket, err := r.service.SignInOnce(r.ctx, code)
		if err == nil {
			return r.startSession(ticket)
		}
		r.Problem = r.problemFor(err)
	} else if r.Problem != nil {
		return r.show("sign_in", "Sign in", nil)
	}
	return showHome(r) // a used link still opens the console for the browser that used it
}

func signIn(r *request) error {
	ticket, err := r.service.SignIn(r.ctx, r.Sent("token"))
	if err != nil {
		return err
	}
	return r.startSession(ticket)
}

func signOut(r *request) error {
	if err := r.service.SignOut(r.ctx, r.sessionTicket()); err != nil {
		return err
	}
	r.setCookie("", -1)
	return r.done(r.Site.Path+"/", "signed-out")
}

func (r *request) startSession(ticket string) error {
	r.setCookie(ticket, int(manage.SessionLife.Seconds()))
	return r.redirect(r.nextPage(r.Site.Path + "/"))
}

// nextPage is the console's page that was asked for before signing in. It is never another site's.
func (r *request) nextPage(otherwise string) string {
	next, err := url.Parse(r.Param("next"))
	if err != nil || !strings.HasPrefix(path.Clean(next.Path), r.Site.Path+"/console/") {
		return otherwise
	}
	return (&url.URL{Path: path.Clean(next.Path), RawQuery: next.Query().Encode()}).String()
}

// cookieName has the port, since browsers share a host's cookies among all of its gateways.
func (r *request) cookieName() string {
	if _, port, err := net.SplitHostPort(r.Host); err == nil && r.Site.URL == "http://"+r.Host {
		return "hooklab_session_" + port
	}
	return "hooklab_session"
}

func (r *request) sessionTicket() string {
	if cookie, err := r.Cookie(r.cookieName()); err == nil {
		return cookie.Value
	}
	return ""
}

func (r *request) setCookie(ticket string, seconds int) {
	// The browser's Origin knows best: an operator may go round the proxy that ends TLS.
	secure := strings.HasPrefix(r.Header.Get("Origin"), "https:")
	if r.Header.Get("Origin") == "" {
		secure = strings.HasPrefix(r.Site.URL, "https:") || r.Header.Get("X-Forwarded-Proto") == "https"
	}
	http.SetCookie(r.w, &http.Cookie{
		Name: r.cookieName(), Value: ticket, Path: path.Clean("/" + r.Site.Path), MaxAge: seconds,
		HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode,
	})
}
