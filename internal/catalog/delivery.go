package catalog

import (
	"crypto/x509"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/signature"
)

// DeliverySpec is the settings of an endpoint that endpoint_defaults can give as well.
type DeliverySpec struct {
	Timeout     Duration          `json:"timeout,omitempty" doc:"How long an attempt may take. The default is 15s."`
	Concurrency *int              `json:"concurrency,omitempty" doc:"The most attempts at once. The default is 64 on each node."`
	Rate        Rate              `json:"rate,omitempty" doc:"The most attempts in a time, such as 50/s, 100/m or 1000/h. 0 is no limit."`
	Retry       []Duration        `json:"retry,omitzero" doc:"The waits between attempts. An empty list means one attempt."`
	RetryOn     []Status          `json:"retry_on,omitzero" doc:"More statuses to retry, such as 404 or 4xx."`
	Circuit     *CircuitSpec      `json:"circuit,omitempty" doc:"Stops attempts for a while after consecutive failures."`
	SignAs      string            `json:"sign_as,omitempty" doc:"Sign as svix or a provider does, in place of Standard Webhooks."`
	Headers     map[string]string `json:"headers,omitempty" file:"either" doc:"More headers to send. Values read back as [redacted], and must be given again when the host changes."`
	Message     string            `json:"message,omitempty" enum:"bytes,text" doc:"For a broker: text gives JMS consumers a TextMessage."`
	TLSSpec
}

// CircuitSpec configures a circuit.
type CircuitSpec struct {
	Failures *int     `json:"failures,omitempty" doc:"Consecutive retryable failures that open it. The default is 5, and 0 is no circuit."`
	Pause    Duration `json:"pause,omitempty" doc:"The wait before one delivery probes. The default is 30s."`
}

// Circuit is off when Failures is 0.
type Circuit struct {
	Failures int
	Pause    time.Duration
}

const (
	textMessage = "text"

	defaultConcurrency = 64
	maxRetries         = 100
	maxHeaders         = 32
	maxHeaderValue     = 8 << 10
)

var defaultRetry = []time.Duration{
	5 * time.Second, 30 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour,
	5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

// compileDefaults gives what every endpoint starts from.
func compileDefaults(c checker, spec DeliverySpec) *Endpoint {
	e := &Endpoint{Timeout: 15 * time.Second, Concurrency: defaultConcurrency, Retry: defaultRetry}
	e.overlay(c, spec)
	for _, header := range e.Headers {
		if redact.IsCredential(header.Name) {
			c.at("headers").rejectf("%s would go to every endpoint, customers' too: set it on the endpoints that need it", header.Name)
		}
	}
	if spec.TLSSpec != (TLSSpec{}) {
		// A default authority must not make every public receiver untrusted.
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		e.TLS, e.TLSKey = compileTLS(c, spec.TLSSpec, roots, nil, "")
	}
	return e
}

// overlay replaces each setting that a spec gives, but for TLS and signing.
func (e *Endpoint) overlay(c checker, spec DeliverySpec) {
	e.Timeout = c.at("timeout").duration(spec.Timeout, e.Timeout, "1ms", "10m")
	e.Concurrency = c.at("concurrency").count(spec.Concurrency, e.Concurrency, 1, 10_000)
	e.concurrencySet = e.concurrencySet || spec.Concurrency != nil
	e.Rate = c.at("rate").rate(spec.Rate, e.Rate)
	if len(spec.Retry) > maxRetries {
		c.at("retry").rejectf("has %d waits, and the most is %d", len(spec.Retry), maxRetries)
	} else if spec.Retry != nil {
		e.Retry = make([]time.Duration, len(spec.Retry))
		for i, wait := range spec.Retry {
			if wait == "" {
				c.at("retry").item(i).rejectf("is empty")
			}
			e.Retry[i] = c.at("retry").item(i).duration(wait, 0, "0s", "30d")
		}
	}
	if spec.RetryOn != nil {
		e.RetryOn = c.at("retry_on").statuses(spec.RetryOn)
	}
	if spec.Circuit != nil {
		e.Circuit.Failures = c.at("circuit.failures").count(spec.Circuit.Failures, 5, 0, 1_000_000)
		if e.Circuit.Pause = c.at("circuit.pause").duration(spec.Circuit.Pause, 30*time.Second, "1ms", "1d"); e.Circuit.Failures == 0 {
			e.Circuit.Pause = 0
		}
	}
	e.Gated = e.concurrencySet || e.Rate > 0 || e.Circuit.Failures > 0
	if !canSignAs(spec.SignAs) {
		c.at("sign_as").oneOf(spec.SignAs, signAsSchemes...)
	}
	c.at("message").oneOf(spec.Message, "bytes", textMessage)
	e.addHeaders(c.at("headers"), spec.Headers)
}

// The headers that frame a request or a message, or that the gateway signs and describes it with.
var (
	reservedHeader = regexp.MustCompile(`(?i)^(host|connection|keep-alive|te|trailer|upgrade|expect|transfer-encoding|` +
		`content-(length|type|encoding)|proxy-.*|hooklab-.*|webhook-(id|timestamp|signature))$`)
	reservedBrokerHeader = regexp.MustCompile(`(?i)^(destination|receipt|transaction|persistent|type)$`)
)

func (e *Endpoint) addHeaders(c checker, headers map[string]string) {
	if len(headers) > maxHeaders {
		c.rejectf("has %d headers, and the most is %d", len(headers), maxHeaders)
		return
	}
	if len(headers) == 0 {
		return
	}
	var own []signature.Header
	has := func(name string) bool {
		return slices.ContainsFunc(own, func(h signature.Header) bool { return strings.EqualFold(h.Name, name) })
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		switch {
		case !httpguts.ValidHeaderFieldName(name) || len(name) > maxText:
			c.rejectf("has a key that is not a header's name")
		case reservedHeader.MatchString(name) || e.Kind == KindSTOMP && reservedBrokerHeader.MatchString(name):
			c.at(name).rejectf("is a header that the gateway sets itself")
		case has(name):
			c.at(name).rejectf("is given twice")
		default:
			c.at(name).line(headers[name], maxHeaderValue)
		}
		own = append(own, signature.Header{Name: name, Value: headers[name]})
	}
	for _, inherited := range e.Headers {
		if !has(inherited.Name) {
			own = append(own, inherited)
		}
	}
	e.Headers = own
}
