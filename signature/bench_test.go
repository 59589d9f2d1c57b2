package signature_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/signature/signaturetest"
)

// bulk is JSON of about the given size, as dense as real events are.
func bulk(size int) string {
	const item = `{"id":1234567,"name":"octo-org/hello","url":"https://api.example.com/repos/octo-org/hello","private":false},`
	return "[" + strings.Repeat(item, size/len(item)) + "null]"
}

// BenchmarkVerify measures all of Verify, with finding the id and the type, beside a bare HMAC.
func BenchmarkVerify(b *testing.B) {
	for _, size := range []int{1 << 10, 1 << 20} {
		b.Run(fmt.Sprintf("%d/bare", size), func(b *testing.B) {
			key, raw := []byte(signature.NewSecret()), []byte(bulk(size))
			for b.Loop() {
				mac := hmac.New(sha256.New, key)
				mac.Write(raw)
				mac.Sum(nil)
			}
		})
		for _, shape := range []struct{ name, provider, format string }{
			{"hmac", "hmac", `{"data":%s}`},
			{"github", "github", `{"action":"opened","issue":%s}`},
			{"github-push", "github", `{"ref":"refs/heads/main","commits":%s}`},
			{"stripe", "stripe", `{"id":"evt_1","object":"event","data":%s,"type":"invoice.paid"}`},
			{"standard-webhooks", "standard-webhooks", `{"type":"contact.created","data":%s}`},
			{"shopify", "shopify", `{"line_items":%s}`},
			{"slack", "slack", `{"event":{"type":"message","blocks":%s},"type":"event_callback","event_id":"Ev1","event_time":1790000000}`},
		} {
			b.Run(fmt.Sprintf("%d/%s", size, shape.name), func(b *testing.B) {
				s := signaturetest.NewSender(shape.provider)
				v, r := verifier(b, s.Config), signedJSON(s, fmt.Sprintf(shape.format, bulk(size)))
				fresh := *r.Body
				b.ReportAllocs()
				for b.Loop() {
					*r.Body = fresh
					if _, err := v.Verify(r, now); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkSign(b *testing.B) {
	s := signer(b, signature.Config{Provider: "standard-webhooks", Secrets: []string{signature.NewSecret()}})
	m := signature.Message{ID: "dlv_1", Body: []byte(bulk(1 << 10))}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := s.Sign(m, now); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkDiagnose measures the doctor's worst case, in which no mistake fits.
func BenchmarkDiagnose(b *testing.B) {
	for _, size := range []int{1 << 10, 25 << 10, 1<<20 - 16, 25 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			r := signedJSON(signaturetest.NewSender("github"), bulk(size))
			c := signaturetest.NewSender("github").Config
			b.ReportAllocs()
			for b.Loop() {
				signature.Diagnose(c, r, now)
			}
		})
	}
}
