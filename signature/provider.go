package signature

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// provider is all that is particular to one sender. Most need only the data at the top.
type provider struct {
	// schemes are the ways in which it signs. Signing uses the first that takes the secret.
	schemes []scheme
	// tolerance is how far from now a timestamp may be; zero means defaultTolerance.
	tolerance time.Duration
	// retriesFor extends that into the past, where a retry may keep its first signature.
	retriesFor time.Duration
	// idHeader and typeHeader are read by default, written when signing, and forwarded.
	idHeader, typeHeader header
	// id and eventType are used in their place, when they are in the body.
	id, eventType finder
	// typeHeaderValue turns an event type back into typeHeader's value.
	typeHeaderValue func(eventType string) string
	// forward are its other descriptive headers.
	forward header
	// reply is the answer to an event; zero means an empty 200.
	reply Reply

	allowsGET bool
	// usesToken says that it has a Verification Token beside the secret.
	usesToken bool
	// singleUse says that the signature leaves the event out, so that only
	// the duplicate key keeps it from being used for another.
	singleUse bool
	// challenge answers a handshake that needs no valid signature, and gives nil for any other request.
	challenge func(v *Verifier, r Request) (*Reply, error)
	// open completes the Result of an authentic request: a signed handshake, another body or reply.
	open func(v *Verifier, c *claim, res *Result) error
	// prepare puts a message into the form in which the provider would send it.
	prepare func(s *Signer, m Message, now time.Time) (Message, error)
}

const defaultTolerance = 5 * time.Minute

// Providers lists the names that Config.Provider takes, in alphabetical order.
func Providers() []string {
	names := append(slices.Collect(maps.Keys(providers)), "hmac", "token")
	slices.Sort(names)
	return names
}

// CredentialHeaders gives the canonical names of the headers in which any
// provider, or the sender that c describes, puts a signature or a token.
func CredentialHeaders(c Config) []string {
	names := []string{http.CanonicalHeaderKey(c.HMAC.Header), http.CanonicalHeaderKey(c.Token.Header)}
	for _, id := range Providers() {
		for _, s := range must(Config{Provider: id}.provider()).schemes {
			for _, name := range s.header {
				names = append(names, name.canonical)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// provider checks the settings that verifying and signing share, and finds the provider.
func (c Config) provider() (*provider, error) {
	switch {
	case c.Provider != "hmac" && c.HMAC != HMACOptions{}:
		return nil, fmt.Errorf("hmac: these settings are for the provider hmac, not %q", c.Provider)
	case c.Provider != "token" && c.Token != TokenOptions{}:
		return nil, fmt.Errorf("token: these settings are for the provider token, not %q", c.Provider)
	}
	switch c.Provider {
	case "hmac":
		return c.HMAC.provider()
	case "token":
		return c.Token.provider()
	case "svix":
		return svix, nil
	case "feishu":
		if len(c.Secrets) == 0 && c.VerificationToken != "" {
			return feishuUnencrypted, nil
		}
	}
	p, ok := providers[c.Provider]
	if !ok {
		return nil, fmt.Errorf("unknown provider %q: use one of %s", c.Provider, strings.Join(Providers(), ", "))
	}
	return p, nil
}

// header is the names under which a value may come, the preferred one first.
type header []headerName

type headerName struct{ spelled, canonical string }

func named(names ...string) header {
	h := make(header, len(names))
	for i, name := range names {
		h[i] = headerName{name, http.CanonicalHeaderKey(name)}
	}
	return h
}

func (h header) get(from http.Header) string {
	for _, name := range h {
		if values := from[name.canonical]; len(values) > 0 && values[0] != "" {
			return values[0]
		}
	}
	return ""
}

func (h header) name() string { return h[0].spelled }
