package signature

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooklab/hooklab/payload"
)

// Signer signs messages as one provider would. It is safe for concurrent use.
type Signer struct {
	provider *provider
	scheme   keyed
	token    string
}

// Message is what to sign.
type Message struct {
	// ID and Type go in the provider's headers, if it has such. An id that
	// the signature needs is made up if there is none.
	ID, Type string
	// Method is POST if empty. URL and ContentType matter to the providers that sign them.
	Method, URL, ContentType string
	Body                     []byte
	// Headers are any that already go with the message. If the provider's own
	// header for the type is among them, it is not derived again from Type.
	Headers []Header
	// Verbatim signs Body as it is, where the provider would first encrypt
	// it (Feishu) or put the time in it (Linear).
	Verbatim bool
}

// Signed is a message ready to send. Body and URL are the message's own, unless the
// scheme changes them: Feishu, Linear and Mailgun the body, Twilio the URL.
type Signed struct {
	Headers []Header
	Body    []byte
	URL     string
}

// NewSigner checks a Config. Several secrets give several signatures where the
// scheme has room for them; elsewhere the first signs.
func NewSigner(c Config) (*Signer, error) {
	p, err := c.provider()
	if err != nil {
		return nil, err
	}
	schemes, err := withKeys(p.schemes, c.credentials(p))
	if err != nil {
		return nil, err
	}
	newest := c.credentials(p)[0]
	s := schemes[slices.IndexFunc(schemes, func(s keyed) bool { return s.takes == nil || s.takes(newest) })]
	if s.separator == "" {
		s.keys = s.keys[:1]
	}
	if slices.ContainsFunc(s.keys, func(k *key) bool { return k.sign == nil }) {
		return nil, fmt.Errorf("secret: signing as %s takes the private key, and this is a public one", c.Provider)
	}
	return &Signer{provider: p, scheme: s, token: c.VerificationToken}, nil
}

// Sign signs a message at the given time.
func (s *Signer) Sign(m Message, now time.Time) (Signed, error) {
	var err error
	if s.provider.prepare != nil {
		if m, err = s.provider.prepare(s, m, now); err != nil {
			return Signed{}, err
		}
	}
	c, err := s.scheme.claim(m, now)
	if err != nil {
		return Signed{}, err
	}
	signature := s.scheme.signature(c)
	out := Signed{Body: m.Body, URL: m.URL, Headers: make([]Header, 0, 4)}
	if s.scheme.inBody != nil {
		out.Body, err = s.scheme.inBody.write(c, signature)
		return out, err
	}
	out.add(s.scheme.id, c.id)
	out.add(s.scheme.timestamp, c.timestamp)
	out.add(s.scheme.nonce, c.nonce)
	out.add(s.scheme.header, signature)
	out.add(s.provider.idHeader, m.ID)
	out.add(s.provider.typeHeader, s.provider.typeToSend(m))
	for _, h := range out.Headers {
		if strings.ContainsFunc(h.Value, func(r rune) bool { return r < ' ' || r == 0x7f }) {
			return Signed{}, fmt.Errorf("the %s header would hold a control character", h.Name)
		}
	}
	return out, nil
}

func (p *provider) typeToSend(m Message) string {
	switch {
	case p.typeHeader == nil || m.Type == "":
		return ""
	case slices.ContainsFunc(m.Headers, func(h Header) bool { return strings.EqualFold(h.Name, p.typeHeader.name()) }):
		return ""
	case p.typeHeaderValue != nil:
		return p.typeHeaderValue(m.Type)
	}
	return m.Type
}

func (s *Signed) add(h header, value string) {
	if h != nil && value != "" {
		s.Headers = append(s.Headers, Header{h.name(), value})
	}
}

// claim gathers the values to sign.
func (s *scheme) claim(m Message, now time.Time) (c *claim, err error) {
	c = &claim{scheme: s, id: m.ID, signedURL: m.URL, content: m.Body, timestamp: s.format(now)}
	c.Method, c.URL = cmp.Or(m.Method, http.MethodPost), m.URL
	if m.URL == "" && s.signed.has(slotURL) {
		return nil, errors.New("this provider signs the URL, so one is needed")
	}
	if s.id != nil && c.id == "" {
		c.id = "msg_" + hex.EncodeToString(random(12))
	}
	if s.signed.has(slotNonce) {
		c.nonce = hex.EncodeToString(random(25))
	}
	if s.urls != nil {
		c.signedURL = s.urls(m.URL)[0]
	}
	if s.content != nil || s.inBody != nil {
		c.Body = payload.New(m.Body, m.ContentType, "", 0)
	}
	if s.content != nil {
		c.content, err = s.content(c.Request)
	}
	return c, err
}

func (s *scheme) format(t time.Time) string {
	if s.millis {
		return strconv.FormatInt(t.UnixMilli(), 10)
	}
	return strconv.FormatInt(t.Unix(), 10)
}

// signature gives the value of the signature header.
func (k keyed) signature(c *claim) string {
	text := make([]byte, 0, 96)
	if k.timestampPrefix != "" {
		text = append(append(text, k.timestampPrefix...), c.timestamp...)
	}
	for _, key := range k.keys {
		if len(text) > 0 {
			text = append(text, k.separator...)
		}
		text = k.encoding.encode(append(text, k.prefix...), key.sign(c.roomBytes[:0], c))
	}
	return string(text)
}
