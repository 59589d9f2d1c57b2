package signature

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

var (
	feishuID   = firstOf(field("header.event_id"), field("uuid"))
	feishuType = firstOf(field("header.event_type"), field("event.type"))
)

// feishuUnencrypted is an app with no Encrypt Key, whose only credential is the token in the body.
var feishuUnencrypted = &provider{
	schemes: []scheme{{algorithm: bearerToken, encoding: asText, inBody: &carrier{
		where: "the Verification Token in the body",
		read:  func(c *claim) []string { return []string{feishuToken(c.Body.Raw)} },
		write: func(c *claim, token string) ([]byte, error) { return withFeishuToken(c.Body.Raw, token) },
	}}},
	id:        feishuID,
	eventType: feishuType,
	usesToken: true,
	open:      func(v *Verifier, c *claim, res *Result) error { return openFeishuEvent(v, c, c.Body.Raw, res) },
}

// feishuTime reads the seconds from the timestamp and the nonce together, since
// the signature does not fix where one ends. Card callbacks may have none.
func feishuTime(c *claim) (string, bool) {
	const digits = 10
	both := c.timestamp + c.nonce
	seconds := both[:min(digits, len(both))]
	return seconds, isDigits(seconds)
}

func feishuTokenPath(event []byte) string {
	if gjson.GetBytes(event, "header").IsObject() {
		return "header.token"
	}
	return "token"
}

func feishuToken(event []byte) string { return gjson.GetBytes(event, feishuTokenPath(event)).Str }

func withFeishuToken(event []byte, token string) ([]byte, error) {
	if !isObject(event) {
		return nil, errors.New("feishu puts the Verification Token in the body, which must be a JSON object")
	}
	return sjson.SetBytes(event, feishuTokenPath(event), token)
}

// feishuChallenge decrypts what nobody signed. Every failure falls through to the
// signature check, whose error does not depend on the plaintext: there is no padding oracle.
func feishuChallenge(v *Verifier, r Request) (*Reply, error) {
	if len(r.Body.Raw) > maxChallenge {
		return nil, nil
	}
	sealed := gjson.GetBytes(r.Body.Raw, "encrypt").Str
	for _, key := range v.schemes[0].keys {
		event, ok := feishuDecrypt(key.raw, sealed)
		reply, isChallenge := feishuAnswer(event)
		if ok && isChallenge && isObject(event) && utf8.Valid(event) && (v.token == "" || sameSecret([]byte(feishuToken(event)), []byte(v.token))) {
			return &reply, nil
		}
	}
	return nil, nil
}

// feishuAnswer echoes only printable ASCII, so blocks spliced in from an event are not decrypted for the caller.
func feishuAnswer(event []byte) (Reply, bool) {
	if gjson.GetBytes(event, "type").Str != "url_verification" {
		return Reply{}, false
	}
	challenge := gjson.GetBytes(event, "challenge").Str
	if strings.ContainsFunc(challenge, func(r rune) bool { return r < ' ' || r > '~' }) {
		return Reply{}, false
	}
	return jsonReply(map[string]string{"challenge": challenge}), true
}

func openFeishu(v *Verifier, c *claim, res *Result) error {
	event := c.Body.Raw
	if sealed := gjson.GetBytes(event, "encrypt"); sealed.Exists() && isObject(event) {
		var ok bool
		if event, ok = feishuDecrypt(c.key.raw, sealed.Str); !ok {
			return malformed("the body's encrypt field does not decrypt with the Encrypt Key")
		}
	}
	return openFeishuEvent(v, c, event, res)
}

func openFeishuEvent(v *Verifier, c *claim, event []byte, res *Result) error {
	// Anyone can extend a plain SHA-256 over more bytes, but not keep the body JSON.
	if !isObject(event) {
		return malformed("the event is not a JSON object")
	}
	reply, isChallenge := feishuAnswer(event)
	if token := feishuToken(event); v.token != "" && (token != "" || isChallenge) && !sameSecret([]byte(token), []byte(v.token)) {
		return mismatch("the Verification Token in the body does not match")
	}
	if isChallenge {
		res.Handshake, res.Reply = true, reply
		return nil
	}
	event, err := jsonWithout(event, feishuTokenPath(event))
	res.Body = c.rewritten(event, res.Body.ContentType)
	return err
}

func prepareFeishu(s *Signer, m Message, _ time.Time) (Message, error) {
	if m.Verbatim || gjson.GetBytes(m.Body, "encrypt").Exists() {
		return m, nil
	}
	if s.token != "" {
		var err error
		if m.Body, err = withFeishuToken(m.Body, s.token); err != nil {
			return m, err
		}
	}
	m.Body = append(inBase64.encode([]byte(`{"encrypt":"`), feishuEncrypt(s.scheme.keys[0].raw, m.Body)), `"}`...)
	return m, nil
}

func feishuCipher(encryptKey []byte) cipher.Block {
	key := sha256.Sum256(encryptKey)
	return must(aes.NewCipher(key[:]))
}

// feishuEncrypt gives an IV, then AES-256-CBC with PKCS #7 padding.
func feishuEncrypt(key, plain []byte) []byte {
	pad := aes.BlockSize - len(plain)%aes.BlockSize
	sealed := append(append(random(aes.BlockSize), plain...), bytes.Repeat([]byte{byte(pad)}, pad)...)
	cipher.NewCBCEncrypter(feishuCipher(key), sealed[:aes.BlockSize]).CryptBlocks(sealed[aes.BlockSize:], sealed[aes.BlockSize:])
	return sealed
}

// feishuDecrypt returns the plaintext even if its padding is wrong, so that callers do the same work either way.
func feishuDecrypt(key []byte, text string) (plain []byte, ok bool) {
	sealed, err := inBase64.decode(nil, text)
	if err != nil || len(sealed) < 2*aes.BlockSize || len(sealed)%aes.BlockSize != 0 {
		return nil, false
	}
	plain = sealed[aes.BlockSize:]
	cipher.NewCBCDecrypter(feishuCipher(key), sealed[:aes.BlockSize]).CryptBlocks(plain, plain)
	last := plain[len(plain)-1]
	pad := min(max(int(last), 1), aes.BlockSize)
	end := len(plain) - pad
	return plain[:end], bytes.Count(plain[end:], []byte{last}) == int(last) && int(last) == pad
}
