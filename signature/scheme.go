package signature

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hooklab/hooklab/payload"
)

// scheme is one way to sign: which bytes, with what, and where the result travels.
type scheme struct {
	// header holds prefix and the signature; with a separator, a list of such
	// items, where the timestamp follows timestampPrefix.
	header                             header
	prefix, separator, timestampPrefix string
	// foreignPrefix marks well-formed items that are for another kind of key.
	foreignPrefix string
	// timestamp, id and nonce are the headers that fill those slots of signed.
	timestamp, id, nonce header
	millis               bool
	// inBody is set, in place of all the above, if the body carries the signature.
	inBody *carrier

	signed    template
	algorithm algorithm
	encoding  *encoding
	// secret decodes a secret into a key; nil means that its bytes are the key.
	secret *encoding

	// takes and applies pick among a provider's schemes, by secret and by request.
	takes   func(secret string) bool
	applies func(http.Header) bool
	// content gives what fills {body}, if that is not the body.
	content func(Request) ([]byte, error)
	// urls gives the spellings that may fill {url}. The first is used to sign.
	urls func(url string) []string
	// signedAt gives the time of signing, if that is not the timestamp as it stands.
	signedAt func(*claim) (timestamp string, required bool)
}

// carrier reads and writes a signature that is part of the body.
type carrier struct {
	where string
	read  func(*claim) (signatures []string)
	write func(c *claim, signature string) ([]byte, error)
}

// claim is what a request says about itself: the signed values and their signatures.
type claim struct {
	Request
	scheme               *scheme
	timestamp, id, nonce string
	signedURL            string
	content              []byte
	signatures           [][]byte
	// key is the one that matched.
	key *key
	// Room for the usual signatures, which saves two allocations a request.
	room      [1][]byte
	roomBytes [64]byte
}

// maxSignatures bounds the work that an unauthenticated header can ask for.
const maxSignatures = 16

func (s scheme) taking(takes func(string) bool) scheme {
	s.takes = takes
	return s
}

func (s *scheme) where() string {
	if s.inBody != nil {
		return s.inBody.where
	}
	return "the " + s.header.name() + " header"
}

func (s *scheme) timed() bool { return s.signedAt != nil || s.signed.has(slotTimestamp) }

// read finds the signatures and the signed values in a request.
func (s *scheme) read(r Request) (*claim, error) {
	c := &claim{Request: r, scheme: s, signedURL: r.URL, content: r.Body.Raw}
	c.signatures = c.room[:0]
	if err := s.readSignatures(c); err != nil {
		return nil, err
	}
	c.timestamp = cmp.Or(c.timestamp, s.timestamp.get(r.Header))
	c.nonce = cmp.Or(c.nonce, s.nonce.get(r.Header))
	c.id = s.id.get(r.Header)
	switch {
	case s.id != nil && c.id == "":
		return nil, malformed("the " + s.id.name() + " header is missing")
	case s.timestamp != nil && c.timestamp == "":
		return nil, malformed("the " + s.timestamp.name() + " header is missing")
	case s.signedAt == nil && s.signed.has(slotTimestamp) && !isDigits(c.timestamp):
		return nil, malformed("the signature's timestamp is missing, or is not a whole number")
	}
	var err error
	if s.content != nil {
		c.content, err = s.content(r)
	}
	return c, err
}

func (s *scheme) readSignatures(c *claim) error {
	var foreign bool
	switch value := s.header.get(c.Header); {
	case s.inBody != nil:
		signatures := s.inBody.read(c)
		if strings.Join(signatures, "") == "" {
			return missing(s.where())
		}
		for _, signature := range signatures {
			c.add(signature)
		}
	case value == "":
		return missing(s.where())
	case s.separator == "":
		c.add(value)
	default:
		for item := range strings.SplitSeq(value, s.separator) {
			item = strings.TrimSpace(item)
			if s.timestampPrefix != "" && strings.HasPrefix(item, s.timestampPrefix) {
				c.timestamp = item[len(s.timestampPrefix):]
			} else {
				c.add(item)
			}
			foreign = foreign || s.foreignPrefix != "" && strings.HasPrefix(item, s.foreignPrefix)
			if len(c.signatures) > maxSignatures {
				return malformed(fmt.Sprintf("%s holds more than %d signatures", s.where(), maxSignatures))
			}
		}
	}
	if len(c.signatures) == 0 && !foreign {
		return malformed(s.where() + " holds no signature of the form " + s.prefix + "<" + s.encoding.name + ">")
	}
	return nil
}

// add keeps an item if it is a signature in the scheme's form.
func (c *claim) add(item string) {
	text, ok := strings.CutPrefix(item, c.scheme.prefix)
	if n := len(c.scheme.prefix); !ok && c.scheme.algorithm.bearer && len(item) > n {
		text, ok = item[n:], strings.EqualFold(item[:n], c.scheme.prefix) // "bearer" is as good as "Bearer"
	}
	if !ok || text == "" {
		return
	}
	var room []byte
	if len(c.signatures) == 0 {
		room = c.roomBytes[:0]
	}
	if signature, err := c.scheme.encoding.decode(room, text); err == nil {
		c.signatures = append(c.signatures, signature)
	}
}

// keyed is a scheme with the keys that suit it.
type keyed struct {
	*scheme
	keys []*key
}

// withKeys gives each secret to the schemes that take it, and drops the schemes left without one.
func withKeys(schemes []scheme, secrets []string) ([]keyed, error) {
	var all []keyed
	for i := range schemes {
		k := keyed{scheme: &schemes[i]}
		for n, secret := range secrets {
			if k.takes != nil && !k.takes(secret) {
				continue
			}
			key, err := k.newKey(secret)
			if err != nil {
				return nil, fmt.Errorf("%s %w", ordinal(n, len(secrets)), err)
			}
			k.keys = append(k.keys, key)
		}
		if len(k.keys) > 0 {
			all = append(all, k)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("secret: none is set")
	}
	return all, nil
}

func ordinal(n, of int) string {
	if of == 1 {
		return "secret: it"
	}
	return fmt.Sprintf("secret: number %d", n+1)
}

func (s *scheme) newKey(secret string) (*key, error) {
	form := cmp.Or(s.secret, asText)
	raw, err := form.decode(nil, secret)
	switch {
	case err != nil:
		return nil, fmt.Errorf("is not %s", form.name) // err may quote the secret
	case len(raw) == 0:
		return nil, errors.New("is empty")
	}
	return s.algorithm.newKey(raw)
}

// authenticate gives the request's claim, if one of the keys made it.
func (k keyed) authenticate(r Request) (*claim, error) {
	c, err := k.read(r)
	if err != nil {
		return nil, err
	}
	urls := []string{r.URL}
	if k.urls != nil {
		urls = k.urls(r.URL)
	}
	for _, c.signedURL = range urls {
		for _, c.key = range k.keys {
			if c.key.matches(c) {
				return c, nil
			}
		}
	}
	return nil, mismatch(k.where() + " does not match the request and the secret")
}

func isDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// rewritten is an uncompressed body that takes the place of a request's.
func (c *claim) rewritten(raw []byte, contentType string) *payload.Body {
	return payload.New(raw, contentType, "", c.Body.Limit())
}
