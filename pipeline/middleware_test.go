package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/signature"
)

// site is a handler behind the middleware, and its sender.
type site struct {
	t       *testing.T
	signer  *signature.Signer
	handler http.Handler
}

func newSite(t *testing.T, provider string, o pipeline.Options, handler http.HandlerFunc) *site {
	t.Helper()
	config := signature.Config{Provider: provider, Secrets: []string{signature.NewSecret()}}
	verifier, verifierErr := signature.NewVerifier(config)
	signer, signerErr := signature.NewSigner(config)
	if err := errors.Join(verifierErr, signerErr); err != nil {
		t.Fatal(err)
	}
	return &site{t, signer, pipeline.Middleware(verifier, o)(handler)}
}

func (s *site) send(m signature.Message) *httptest.ResponseRecorder {
	signed, err := s.signer.Sign(m, time.Now())
	if err != nil {
		s.t.Error(err)
	}
	r, w := httptest.NewRequest(http.MethodPost, "/in?a=1", bytes.NewReader(signed.Body)), httptest.NewRecorder()
	r.Header.Set("Content-Type", m.ContentType)
	for _, h := range signed.Headers {
		r.Header.Set(h.Name, h.Value)
	}
	s.handler.ServeHTTP(w, r)
	return w
}

func message(id, body string) signature.Message {
	return signature.Message{ID: id, Type: "t", Body: []byte(body)}
}

func TestAFailedHandlerDoesNotUseUpTheID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		s := newSite(t, "github", pipeline.Options{Window: time.Hour}, func(w http.ResponseWriter, _ *http.Request) {
			switch calls++; calls {
			case 1:
				panic("broken")
			case 2:
				http.Error(w, "later", http.StatusBadGateway)
			}
		})
		func() {
			defer func() { _ = recover() }()
			s.send(message("1", "{}"))
		}()
		var got []string
		for _, wait := range []time.Duration{0, 0, 59 * time.Minute, time.Minute} {
			time.Sleep(wait)
			w := s.send(message("1", "{}"))
			got = append(got, fmt.Sprint(w.Code, calls, w.Header().Get("Hooklab-Duplicate")))
		}
		if want := []string{"502 2", "200 3", "200 3true", "200 4"}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestRacingCopiesAreHandledOnceAndNotAcknowledgedEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, "github", pipeline.Options{}, func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) })
		codes := make([]int, 50)
		var wg sync.WaitGroup
		for i := range codes {
			wg.Go(func() { codes[i] = s.send(message("1", "{}")).Code })
		}
		wg.Wait()
		if slices.Sort(codes); codes[0] != 200 || codes[1] != 503 || codes[49] != 503 {
			t.Errorf("got %v", codes)
		}
	})
}

func TestTheHandlerRunsForEachDelivery(t *testing.T) {
	var got []string
	o := pipeline.Options{Routes: routes(t,
		`{"to":"x","when":[{"path":"a","equals":"1"}]}`,
		`{"to":"y","when":[{"path":"a","exists":true}],"transform":[{"copy":{"from":"b","to":"c"}}]}`)}
	s := newSite(t, "github", o, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got = append(got, fmt.Sprintf("%s %s %s", pipeline.FromContext(r.Context()).Route.To, r.Header.Get("Content-Type"), body))
	})
	const form = "application/x-www-form-urlencoded"
	for i, c := range []struct {
		id, body string
		want     int
	}{{"1", "z=1", 200}, {"2", "a=1", 422}, {"2", "a=1&b=2", 200}, {"2", "a=1", 200}} {
		if w := s.send(signature.Message{ID: c.id, Type: "t", ContentType: form, Body: []byte(c.body)}); w.Code != c.want {
			t.Errorf("request %d: %d %s", i, w.Code, w.Body)
		}
	}
	if want := []string{"x " + form + " a=1&b=2", `y application/json {"a":"1","b":"2","c":"2"}`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

type brokenStore struct{ pipeline.Store }

func (brokenStore) Claim(context.Context, string, time.Time) (pipeline.State, error) {
	return pipeline.Free, errors.New("private detail")
}

func TestWhatNeverReachesTheHandler(t *testing.T) {
	late := func() time.Time { return time.Now().Add(time.Hour) }
	for _, c := range []struct {
		provider   string
		options    pipeline.Options
		body, want string
	}{
		{"stripe", pipeline.Options{Now: late}, "{}", "timestamp_stale"},
		{"github", pipeline.Options{MaxBytes: 1}, "{}", "body_too_large"},
		{"github", pipeline.Options{Store: brokenStore{}}, "{}", `"status":503`},
		{"slack", pipeline.Options{}, `{"type":"url_verification","challenge":"echo-me"}`, "echo-me"},
	} {
		s := newSite(t, c.provider, c.options, func(http.ResponseWriter, *http.Request) { t.Errorf("%s was handled", c.want) })
		if got := s.send(message("1", c.body)).Body.String(); !strings.Contains(got, c.want) || strings.Contains(got, "private") {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestASignedURLBehindAProxy(t *testing.T) {
	m := signature.Message{URL: "https://hooks.example/in?a=1", ContentType: "application/x-www-form-urlencoded", Body: []byte("Body=hi")}
	for publicURL, want := range map[string]string{"https://hooks.example/": "<Response", "": "signature_mismatch"} {
		s := newSite(t, "twilio", pipeline.Options{PublicURL: publicURL}, func(http.ResponseWriter, *http.Request) {})
		if got := s.send(m).Body.String(); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", publicURL, got)
		}
	}
}

func TestAFullMemoryStoreForgetsTheOldest(t *testing.T) {
	store, now := pipeline.NewMemoryStore(2), time.Unix(0, 0)
	for _, id := range []string{"a", "b", "c"} {
		_, _ = store.Claim(t.Context(), id, now)
		_ = store.Finish(t.Context(), id, now.Add(time.Hour))
	}
	for id, want := range map[string]pipeline.State{"a": pipeline.Free, "b": pipeline.Done, "c": pipeline.Done} {
		if got, _ := store.Claim(t.Context(), id, now); got != want {
			t.Errorf("%s is %d", id, got)
		}
	}
}
