package signature

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// HMACOptions describe a sender that signs with an HMAC. The zero value is
// "X-Webhook-Signature: sha256=<hex>" over "{timestamp}.{body}". Once Header is
// set, no prefix and no timestamp are assumed.
type HMACOptions struct {
	Header          string `json:"header,omitempty" doc:"The signature's header. By default X-Webhook-Signature."`
	Algorithm       string `json:"algorithm,omitempty" doc:"sha256 (the default), sha1, sha384 or sha512."`
	Encoding        string `json:"encoding,omitempty" doc:"The signature's: hex (the default), base64 or base64url."`
	Prefix          string `json:"prefix,omitempty" doc:"The text before the signature. By default the algorithm and =, or nothing if header is set."`
	Signed          string `json:"signed,omitempty" doc:"The signed bytes: text with {body}, {timestamp}, {id}, {method} and {url}. By default {timestamp}.{body}, or {body} if header is set and there is no timestamp."`
	Separator       string `json:"separator,omitempty" doc:"What separates the items, if the header is a list such as t=1,v1=ab."`
	TimestampPrefix string `json:"timestamp_prefix,omitempty" doc:"The text before the timestamp, if it is an item of that list."`
	TimestampHeader string `json:"timestamp_header,omitempty" doc:"The timestamp's header. By default X-Webhook-Timestamp."`
	TimestampUnit   string `json:"timestamp_unit,omitempty" doc:"s (the default) or ms."`
	IDHeader        string `json:"id_header,omitempty" doc:"The event id's header. By default X-Webhook-Id."`
	TypeHeader      string `json:"type_header,omitempty" doc:"The event type's header. By default X-Webhook-Event."`
	SecretEncoding  string `json:"secret_encoding,omitempty" doc:"text (the default), or hex or base64 if the secret is decoded to give the key."`
}

// TokenOptions describe a sender that shows the secret itself. The zero value is
// "Authorization: Bearer <secret>".
type TokenOptions struct {
	Header   string `json:"header,omitempty" doc:"The header that holds the secret. By default Authorization, as a bearer token."`
	Prefix   string `json:"prefix,omitempty" doc:"The text before the secret."`
	Username string `json:"username,omitempty" doc:"Use basic authentication with this name; the secret is the password."`
}

const (
	customIDHeader   = "X-Webhook-Id"
	customTypeHeader = "X-Webhook-Event"
)

var (
	signatureEncodings = map[string]*encoding{"": inHex, "hex": inHex, "base64": inBase64, "base64url": inBase64URL}
	secretEncodings    = map[string]*encoding{"": asText, "text": asText, "hex": inHex, "base64": base64After(secretPrefix)}
)

func (o HMACOptions) withDefaults() HMACOptions {
	o.Algorithm = cmp.Or(o.Algorithm, "sha256")
	if o.Header == "" || o.TimestampHeader != "" || o.TimestampPrefix != "" {
		o.Signed = cmp.Or(o.Signed, "{timestamp}.{body}")
	}
	if o.Header == "" {
		o.Header, o.Prefix = "X-Webhook-Signature", cmp.Or(o.Prefix, o.Algorithm+"=")
	}
	o.Signed = cmp.Or(o.Signed, "{body}")
	o.IDHeader = cmp.Or(o.IDHeader, customIDHeader)
	o.TypeHeader = cmp.Or(o.TypeHeader, customTypeHeader)
	return o
}

func (o HMACOptions) provider() (*provider, error) {
	o = o.withDefaults()
	s, err := o.scheme()
	if err != nil {
		return nil, fmt.Errorf("hmac.%w", err)
	}
	if err := checkHeaderName(o.Header, o.TimestampHeader, o.IDHeader, o.TypeHeader); err != nil {
		return nil, fmt.Errorf("hmac: %w", err)
	}
	if slices.ContainsFunc([]string{o.TimestampHeader, o.IDHeader, o.TypeHeader}, func(name string) bool { return strings.EqualFold(name, o.Header) }) {
		return nil, fmt.Errorf("hmac.header: %s cannot be used for two things", o.Header)
	}
	p := &provider{schemes: []scheme{s}, typeHeader: named(o.TypeHeader)}
	if s.id == nil {
		p.idHeader = named(o.IDHeader)
	}
	return p, nil
}

func (o HMACOptions) scheme() (scheme, error) {
	signed, err := parseTemplate(o.Signed)
	if err != nil {
		return scheme{}, fmt.Errorf("signed: %w", err)
	}
	s := scheme{
		header: named(o.Header), prefix: o.Prefix, separator: o.Separator, timestampPrefix: o.TimestampPrefix,
		signed: signed, millis: o.TimestampUnit == "ms",
		encoding: signatureEncodings[o.Encoding], secret: secretEncodings[o.SecretEncoding],
	}
	algorithm := slices.IndexFunc(hmacs, func(a algorithm) bool { return a.name == o.Algorithm })
	switch {
	case algorithm < 0:
		return s, fmt.Errorf("algorithm: %q is not sha256, sha1, sha384 or sha512", o.Algorithm)
	case s.encoding == nil:
		return s, fmt.Errorf("encoding: %q is not hex, base64 or base64url", o.Encoding)
	case s.secret == nil:
		return s, fmt.Errorf("secret_encoding: %q is not text, hex or base64", o.SecretEncoding)
	case !slices.Contains([]string{"", "s", "ms"}, o.TimestampUnit):
		return s, fmt.Errorf("timestamp_unit: %q is not s or ms", o.TimestampUnit)
	case !signed.has(slotBody):
		return s, errors.New("signed: without {body}, anyone could change the event")
	case !signed.has(slotTimestamp) && o.TimestampHeader+o.TimestampPrefix+o.TimestampUnit != "":
		return s, errors.New("signed: without {timestamp}, anyone could change the time")
	case o.TimestampPrefix != "" && (o.Separator == "" || o.TimestampHeader != ""):
		return s, errors.New("timestamp_prefix: it needs a separator, and no timestamp_header")
	case o.Separator != "" && (strings.Contains(o.Prefix, o.Separator) || strings.Contains(o.TimestampPrefix, o.Separator)):
		return s, errors.New("separator: it must not be part of a prefix")
	}
	s.algorithm = hmacs[algorithm]
	if signed.has(slotTimestamp) && o.TimestampPrefix == "" {
		s.timestamp = named(cmp.Or(o.TimestampHeader, "X-Webhook-Timestamp"))
	}
	if signed.has(slotID) {
		s.id = named(o.IDHeader)
	}
	return s, nil
}

func (o TokenOptions) provider() (*provider, error) {
	if err := checkHeaderName(o.Header); err != nil {
		return nil, fmt.Errorf("token.header: %w", err)
	}
	s := tokenScheme(o.Header, o.Prefix)
	switch {
	case o.Username != "" && o.Header+o.Prefix != "":
		return nil, errors.New("token.username: basic authentication takes no header or prefix")
	case strings.EqualFold(o.Header, customIDHeader) || strings.EqualFold(o.Header, customTypeHeader):
		return nil, fmt.Errorf("token.header: %s is passed on to receivers, so it cannot hold the secret", o.Header)
	case o.Username != "":
		s = tokenScheme("Authorization", "Basic ")
		s.encoding = inBase64
		s.secret = &encoding{name: "a password", decode: func(dst []byte, password string) ([]byte, error) {
			if password == "" {
				return nil, nil
			}
			return append(dst, o.Username+":"+password...), nil
		}}
	case o.Header == "":
		s = tokenScheme("Authorization", cmp.Or(o.Prefix, "Bearer "))
	}
	return &provider{schemes: []scheme{s}, idHeader: named(customIDHeader), typeHeader: named(customTypeHeader)}, nil
}

func tokenScheme(name, prefix string) scheme {
	return scheme{header: named(name), prefix: prefix, algorithm: bearerToken, encoding: asText}
}

func checkHeaderName(names ...string) error {
	for _, name := range names {
		if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }) {
			return fmt.Errorf("%q is not a header name", name)
		}
	}
	return nil
}
