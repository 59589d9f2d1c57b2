package dispatch

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/hooklab/hooklab/problem"
)

// Sender carries messages to one kind of endpoint.
type Sender interface {
	// Send makes one attempt, within the endpoint's timeout. It is called from many goroutines at once.
	Send(ctx context.Context, m *Message) Reply
}

// Reply is how an attempt went. With no Status and no Err, it was delivered.
type Reply struct {
	Status int   // the HTTP status, if there was one
	Err    error // why there was no answer
	// Unsent says that the message was not tried, which uses no attempt.
	Unsent bool

	ContentType string
	Body        []byte // its start
	Location    string
	RetryAfter  time.Duration
}

// The causes of a failure without an answer. One with an answer is "http_" and the status.
const (
	CauseTimeout    = "timeout"
	CauseDNS        = "dns"
	CauseTLS        = "tls"
	CauseConnection = "connection"
	CauseConsumer   = "consumer"
)

// ConsumerError is a failure in the words of the consumer that pulled the delivery.
type ConsumerError string

func (e ConsumerError) Error() string { return string(e) }

// Explain gives the cause of a failure without an answer, and a sentence about it.
func Explain(err error) (cause, detail string) {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		return p.Code, p.Detail + ". " + p.Fix
	}
	if _, ok := errors.AsType[ConsumerError](err); ok {
		return CauseConsumer, err.Error()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return CauseDNS, err.Error()
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return CauseTLS, err.Error() + ". The certificate must name the URL's host; if a private CA issued it, give the endpoint that CA."
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return CauseTimeout, "no answer within the endpoint's timeout"
	}
	return CauseConnection, err.Error()
}
