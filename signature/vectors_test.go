package signature_test

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
)

//go:embed testdata/vectors.jsonl
var vectorLines []byte

type vector struct {
	Provider, Name, Secret, Method, URL, Why string
	Headers                                  map[string]string
	Body                                     []byte `json:"body_base64"`
	Now                                      int64
}

func vectors(t testing.TB) []vector {
	var all []vector
	for line := range bytes.Lines(vectorLines) {
		var v vector
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatal(err)
		}
		all = append(all, v)
	}
	return all
}

func (v vector) config() signature.Config {
	c := signature.Config{Provider: v.Provider, Secrets: []string{v.Secret}}
	if v.Provider == "feishu" {
		c.VerificationToken = "fake-verification-token"
	}
	return c
}

func (v vector) request() signature.Request {
	h := http.Header{}
	for name, value := range v.Headers {
		h.Set(name, value)
	}
	return signature.Request{Method: v.Method, URL: v.URL, Header: h, Body: body(v.Body, h.Get("Content-Type"))}
}

func TestVectors(t *testing.T) {
	for _, v := range vectors(t) {
		t.Run(v.Provider+"/"+v.Name, func(t *testing.T) {
			res, err := verifier(t, v.config()).Verify(v.request(), time.Unix(v.Now, 0))
			if problem.Code(err) != v.Why || (err == nil) != (v.Why == "") {
				t.Fatalf("got %v, want %q", err, v.Why)
			}
			if want := strings.HasPrefix(v.Name, "handshake-"); res.Handshake != want {
				t.Errorf("Handshake = %t, want %t", res.Handshake, want)
			}
		})
	}
}
