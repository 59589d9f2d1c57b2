package signature

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"strings"
)

// encoding is how a signature or a secret is written as text. Both functions append.
type encoding struct {
	name   string
	encode func(dst, raw []byte) []byte
	decode func(dst []byte, text string) ([]byte, error)
}

var (
	asText = &encoding{
		"text",
		func(dst, raw []byte) []byte { return append(dst, raw...) },
		func(dst []byte, text string) ([]byte, error) { return append(dst, text...), nil },
	}
	inHex = &encoding{
		"hex", hex.AppendEncode,
		func(dst []byte, text string) ([]byte, error) { return hex.AppendDecode(dst, []byte(text)) },
	}
	inBase64 = &encoding{
		"base64", base64.StdEncoding.AppendEncode,
		func(dst []byte, text string) ([]byte, error) {
			return strictBase64.AppendDecode(dst, []byte(text))
		},
	}
	inBase64URL = &encoding{"base64url", base64.RawURLEncoding.AppendEncode, unpadded(base64.RawURLEncoding.Strict())}
	// inPEM is base64, with or without the BEGIN and END lines.
	inPEM = &encoding{
		"base64", base64.StdEncoding.AppendEncode,
		func(dst []byte, text string) ([]byte, error) {
			if block, _ := pem.Decode([]byte(text)); block != nil {
				return append(dst, block.Bytes...), nil
			}
			return looseBase64(dst, text)
		},
	}

	strictBase64   = base64.StdEncoding.Strict()
	looseBase64    = unpadded(base64.RawStdEncoding)
	looseBase64URL = base64.RawURLEncoding
)

func unpadded(enc *base64.Encoding) func([]byte, string) ([]byte, error) {
	return func(dst []byte, text string) ([]byte, error) {
		return enc.AppendDecode(dst, []byte(strings.TrimRight(text, "=")))
	}
}

// base64After is the form of a key that is base64 after an optional prefix.
func base64After(prefix string) *encoding {
	return &encoding{
		prefix + " followed by base64",
		func(dst, raw []byte) []byte { return inBase64.encode(append(dst, prefix...), raw) },
		func(dst []byte, text string) ([]byte, error) {
			return looseBase64(dst, strings.TrimPrefix(text, prefix))
		},
	}
}
