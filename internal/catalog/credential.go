package catalog

import (
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/secret"
)

// The prefixes of the tokens that the gateway makes.
const (
	applicationTokenPrefix = "hla_"
	pullTokenPrefix        = "hlp_"
	roleTokenPrefix        = "hlr_"
)

const (
	maxCredential = 4096
	// maxCredentials bounds the signatures that one request costs.
	maxCredentials = 5
)

// credential is a secret, or the hash of a token.
type credential struct {
	Value string `json:"value"`
	// Until is when a credential that was replaced stops working.
	Until time.Time `json:"until,omitzero"`
}

func (c credential) validAt(now time.Time) bool { return c.Until.IsZero() || now.Before(c.Until) }

// credentials lists the current one first. No later one outlasts an earlier one.
type credentials []credential

func lasting(values ...string) credentials {
	var list credentials
	for _, value := range values {
		if c := (credential{Value: value}); value != "" && !slices.Contains(list, c) {
			list = append(list, c)
		}
	}
	return list
}

func hashed(tokens ...string) credentials {
	list := lasting(tokens...)
	for i := range list {
		hash := secret.HashToken(list[i].Value)
		list[i].Value = hex.EncodeToString(hash[:])
	}
	return list
}

func (c credential) hash() (h secret.Hash) {
	raw, _ := hex.DecodeString(c.Value)
	copy(h[:], raw)
	return h
}

func (list credentials) values() []string {
	values := make([]string, len(list))
	for i, c := range list {
		values[i] = c.Value
	}
	return values
}

// timeline holds a value built from credentials, for each period in which the same ones are valid.
type timeline[T any] struct {
	value T
	until time.Time // when later takes over
	later *timeline[T]
}

func newTimeline[T any](list credentials, build func(secrets []string) T) *timeline[T] {
	t := &timeline[T]{value: build(list.values())}
	if last := len(list) - 1; last > 0 && !list[last].Until.IsZero() {
		t.until, t.later = list[last].Until, newTimeline(list[:last], build)
	}
	return t
}

func (t *timeline[T]) at(now time.Time) (value T) {
	for t != nil && t.later != nil && !now.Before(t.until) {
		t = t.later
	}
	if t == nil {
		return value
	}
	return t.value
}

// secrets checks what holds for every scheme's secrets.
func (c checker) secrets(list credentials) {
	if len(list) > maxCredentials {
		c.rejectf("at most %d can be in use at once", maxCredentials)
	}
	for _, s := range list {
		if len(s.Value) > maxCredential {
			c.rejectf("is longer than %d bytes", maxCredential)
		}
	}
}

func (c checker) tokens(tokens ...string) {
	c.secrets(lasting(tokens...))
	for _, token := range tokens {
		if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
			c.rejectf("a token is sent in a header, so it is ASCII without spaces or line breaks")
		}
	}
}
