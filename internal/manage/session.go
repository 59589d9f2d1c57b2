package manage

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/problem"
)

const (
	// SessionLife is how long a sign-in lasts.
	SessionLife    = 12 * time.Hour
	signInCodeLife = time.Hour
	sessionPurpose = "console session"
)

// session is sealed in a cookie, so that every node can open it.
type session struct {
	ID    model.ID `json:"i"`
	Token []byte   `json:"t"` // the hash of the token that signed in
}

type signInCode struct {
	hash    secret.Hash
	expires time.Time
}

// Site is where the sender of a request reaches the gateway.
type Site struct {
	URL  string // with Path, and no final slash
	Path string // "" at the root
}

// Site says where links for the sender of a request should point.
func (s *Service) Site(r *http.Request) Site {
	settings := s.o.Catalog.Settings()
	return Site{settings.BaseURL(r), settings.PublicPath}
}

// SignIn exchanges the admin token or a role token for a session, which ends when the token does.
func (s *Service) SignIn(ctx context.Context, token string) (ticket string, err error) {
	c, ok := s.holder(secret.HashToken(token))
	if !ok {
		return "", signedOut("that is not the admin token, or an owner's, developer's or viewer's",
			"Check that it is whole and was not revoked. An application's token only publishes.")
	}
	return s.startSession(ctx, c, "by token"), nil
}

// NewSignInCode makes a code that signs the operator in once, on this node. It replaces any earlier one.
func (s *Service) NewSignInCode() string {
	code := secret.NewToken("")
	s.signInCode.Store(&signInCode{secret.HashToken(code), time.Now().Add(signInCodeLife)})
	return code
}

// SignInOnce exchanges a code from NewSignInCode for a session.
func (s *Service) SignInOnce(ctx context.Context, code string) (ticket string, err error) {
	want := s.signInCode.Load()
	if want == nil || !want.hash.Matches(code) || time.Now().After(want.expires) || !s.signInCode.CompareAndSwap(want, nil) {
		return "", signedOut("that link has been used, or has expired", "Sign in with a token instead.")
	}
	c, _ := s.holder(s.o.AdminToken)
	return s.startSession(ctx, c, "by one-time link"), nil
}

func (s *Service) startSession(ctx context.Context, c Caller, how string) string {
	s.audit(ctx, c, cmp.Or(c.Tenant, model.DefaultTenant), "console.sign_in", "console", how)
	return seal(s, sessionPurpose, session{s.o.Store.NextID(), c.token[:]}, time.Now().Add(SessionLife))
}

// Session finds the caller that a session stands for.
func (s *Service) Session(ctx context.Context, ticket string) (Caller, error) {
	if opened, ok := unseal[session](s, sessionPurpose, ticket, time.Now()); ok {
		ended, err := s.o.Store.SessionEnded(ctx, opened.ID)
		if err != nil {
			return Caller{}, s.explain(err)
		}
		if c, ok := s.holder(secret.Hash(opened.Token)); ok && !ended {
			return c, nil
		}
	}
	return Caller{}, signedOut("you are not signed in", "Sign in with a token.")
}

// SignOut ends a session on every node, even for someone who has copied its cookie.
func (s *Service) SignOut(ctx context.Context, ticket string) error {
	if opened, ok := unseal[session](s, sessionPurpose, ticket, time.Now()); ok {
		if err := s.o.Store.EndSession(ctx, opened.ID, time.Now().Add(SessionLife)); err != nil {
			return s.explain(err)
		}
	}
	return nil
}

func signedOut(detail, fix string) error {
	return problem.New(http.StatusUnauthorized, "unauthorized", detail, fix)
}

func seal[T session | portalLink](s *Service, purpose string, value T, expires time.Time) string {
	text, _ := json.Marshal(value) // neither type can fail
	return s.o.Catalog.Cipher().SealTicket(purpose, text, expires)
}

func unseal[T session | portalLink](s *Service, purpose, ticket string, now time.Time) (value T, ok bool) {
	text, ok := s.o.Catalog.Cipher().OpenTicket(purpose, ticket, now)
	return value, ok && json.Unmarshal(text, &value) == nil
}
