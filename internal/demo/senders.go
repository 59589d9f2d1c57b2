package demo

import (
	"bytes"
	crand "crypto/rand"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/signature"
)

func (s *story) stripe(m signature.Message) error {
	return s.hook(http.StatusOK, "stripe", s.secrets["STRIPE_SECRET"], m)
}

// hook posts to the source that is named for a provider, signed as that provider would.
func (s *story) hook(want int, provider, secret string, m signature.Message) error {
	signer, err := signature.NewSigner(signature.Config{Provider: provider, Secrets: []string{secret}})
	if err != nil {
		return err
	}
	signed, err := signer.Sign(m, time.Now())
	if err != nil {
		return err
	}
	return s.post(want, "/hooks/"+provider, signed.Body, signed.Headers...)
}

func (s *story) publish(consumer string, m signature.Message) error {
	headers := []signature.Header{{Name: "Authorization", Value: "Bearer " + s.secrets["SHOP_TOKEN"]}, {Name: "Idempotency-Key", Value: m.ID}}
	if consumer != "" {
		headers = append(headers, signature.Header{Name: "Hooklab-Consumer", Value: consumer})
	}
	return s.post(http.StatusAccepted, "/api/v1/publish/"+m.Type, m.Body, headers...)
}

func (s *story) post(want int, path string, body []byte, headers ...signature.Header) error {
	req, err := http.NewRequestWithContext(s.ctx, http.MethodPost, s.LocalURL()+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	for _, h := range headers {
		req.Header.Set(h.Name, h.Value)
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err = io.Copy(io.Discard, resp.Body); resp.StatusCode != want {
		return fmt.Errorf("%s was answered with %s", path, resp.Status)
	}
	return err
}

func newID(prefix string) string { return prefix + crand.Text()[:14] }

func message(eventType, id, format string, values ...any) signature.Message {
	return signature.Message{ID: id, Type: eventType, Body: fmt.Appendf(nil, format, values...)}
}

func stripeEvent(eventType, object string) signature.Message {
	id := newID("evt_")
	return message(eventType, id, `{"id":%q,"object":"event","created":%d,"data":{"object":%s},"livemode":false,"type":%q}`,
		id, time.Now().Unix(), object, eventType)
}

func invoicePaid() signature.Message {
	return stripeEvent("invoice.paid", fmt.Sprintf(`{"id":%q,"customer":%q,"amount_paid":%d,"currency":"eur","status":"paid","client_secret":%q}`,
		newID("in_"), newID("cus_"), 900+100*rand.N(200), newID("pi_secret_")))
}

func customerCreated() signature.Message {
	return stripeEvent("customer.created", fmt.Sprintf(`{"id":%q,"email":"buyer%d@example.com","balance":0}`, newID("cus_"), rand.N(1000)))
}

func push() signature.Message {
	branch := []string{"main", "main", "main", "checkout"}[rand.N(4)]
	return message("push", newID(""), `{"ref":"refs/heads/%s","after":"%016x%016x%08x","repository":{"id":1296269,"full_name":"example/shop"}}`,
		branch, rand.Uint64(), rand.Uint64(), rand.Uint32())
}

func orderID() int64 { return 7615917337495250000 + rand.Int64N(9999) }

func orderPaid() signature.Message {
	return message("order.paid", newID("paid-"), `{"order_id":%d,"total":%d,"currency":"eur","items":[{"sku":"TEA-%03d","quantity":%d}],"payment_token":%q}`,
		orderID(), 450+50*rand.N(300), rand.N(40), 1+rand.N(4), newID("tok_"))
}

func orderShipped() signature.Message {
	return message("order.shipped", newID("shipped-"), `{"order_id":%d,"tracking_number":%q}`, orderID(), newID(""))
}
