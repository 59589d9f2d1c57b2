package signature

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

// Verifier checks the requests of one sender. It is safe for concurrent use.
type Verifier struct {
	provider      *provider
	schemes       []keyed
	token         string
	past, future  time.Duration
	id, eventType finder
	forward       header
}

// NewVerifier checks a Config. Its errors name the setting at fault and hold no secret.
func NewVerifier(c Config) (*Verifier, error) {
	p, err := c.provider()
	if err != nil {
		return nil, err
	}
	v := &Verifier{provider: p, token: c.VerificationToken, forward: slices.Concat(p.typeHeader, p.idHeader, p.forward)}
	if v.schemes, err = withKeys(p.schemes, c.credentials(p)); err != nil {
		return nil, err
	}
	switch {
	case c.VerificationToken != "" && !p.usesToken:
		return nil, fmt.Errorf("verification_token: %s has none; only feishu and meta do", c.Provider)
	case c.Tolerance < 0:
		return nil, errors.New("tolerance: it must not be negative")
	case c.Tolerance > 0 && !p.schemes[0].timed():
		return nil, fmt.Errorf("tolerance: %s signs no timestamp here, so there is nothing to check", c.Provider)
	case len(c.ID) > 0 && p.singleUse:
		return nil, fmt.Errorf("id: %s does not sign the event, so its token must stay the duplicate key", c.Provider)
	}
	v.future = cmp.Or(c.Tolerance, p.tolerance, defaultTolerance)
	v.past = cmp.Or(c.Tolerance, v.future+p.retriesFor)
	if v.id, err = c.override(c.ID, allOf); err != nil {
		return nil, fmt.Errorf("id: %w", err)
	}
	if v.eventType, err = c.override(c.Type, dotted); err != nil {
		return nil, fmt.Errorf("type: %w", err)
	}
	return v, nil
}

// credentials gives what the provider's schemes take as their secrets.
func (c Config) credentials(p *provider) []string {
	if p == feishuUnencrypted {
		return []string{c.VerificationToken}
	}
	return c.Secrets
}

// AllowsGET reports whether the provider sends events or handshakes with GET.
func (v *Verifier) AllowsGET() bool { return v.provider.allowsGET }

// SignsURL reports whether Request.URL must be exactly the URL that the sender used.
func (v *Verifier) SignsURL() bool { return v.schemes[0].signed.has(slotURL) }

// MinDuplicateWindow is the least time for which ids must be remembered, whatever
// window was chosen. It is zero but for Mailgun, whose signature would fit any other event.
func (v *Verifier) MinDuplicateWindow() time.Duration {
	if !v.provider.singleUse {
		return 0
	}
	return v.past + v.future + time.Second
}

// Verify authenticates a request, checks that it is fresh, and says what it holds.
// The error is a *problem.Error that is safe to send to the caller.
func (v *Verifier) Verify(r Request, now time.Time) (Result, error) {
	r = r.withDefaults()
	p := v.provider
	if p.challenge != nil {
		if reply, err := p.challenge(v, r); err != nil {
			return Result{}, err
		} else if reply != nil {
			return Result{Handshake: true, Reply: *reply, Body: r.Body}, nil
		}
	}
	c, err := authenticate(v.schemes, r)
	if err == nil {
		err = v.fresh(c, now)
	}
	if err != nil {
		return Result{}, err
	}
	res := Result{Reply: p.reply, Body: r.Body, ID: c.id}
	res.Reply.Status = cmp.Or(res.Reply.Status, http.StatusOK)
	if p.open != nil {
		opened := res // only this copy goes to the heap
		if err := p.open(v, c, &opened); err != nil {
			return Result{}, err
		}
		res = opened
	}
	if !res.Handshake {
		v.describe(event{r.Header, res.Body}, &res)
	}
	return res, nil
}

func (r Request) withDefaults() Request {
	r.Method = cmp.Or(r.Method, http.MethodPost)
	if r.Body == nil {
		r.Body = &payload.Body{}
	}
	return r
}

// authenticate tries each scheme. Of their errors, it prefers one about a signature that is there.
func authenticate(schemes []keyed, r Request) (c *claim, refusal error) {
	for _, s := range schemes {
		if s.applies != nil && !s.applies(r.Header) {
			continue
		}
		c, err := s.authenticate(r)
		if err == nil {
			return c, nil
		}
		if refusal == nil || problem.Code(refusal) == CodeMissing && problem.Code(err) != CodeMissing {
			refusal = err
		}
	}
	return nil, refusal
}

func (v *Verifier) fresh(c *claim, now time.Time) error {
	timestamp, required := c.signedAt()
	switch {
	case !required:
		return nil
	case !isDigits(timestamp):
		return malformed("the signed timestamp is missing, or is not a whole number")
	}
	switch age := ageOf(timestamp, c.scheme.millis, now); {
	case age > v.past:
		return untimely(CodeStale, "the signed timestamp is more than "+v.past.String()+" old")
	case age < -v.future:
		return untimely(CodeFuture, "the signed timestamp is more than "+v.future.String()+" ahead")
	}
	return nil
}

func (c *claim) signedAt() (timestamp string, required bool) {
	if c.scheme.signedAt != nil {
		return c.scheme.signedAt(c)
	}
	return c.timestamp, c.timestamp != ""
}

// ageOf is how long before now a string of digits is, to the timestamp's own precision.
func ageOf(timestamp string, millis bool, now time.Time) time.Duration {
	n, _ := strconv.ParseInt(timestamp, 10, 56) // too large a number gives the largest
	if millis {
		return time.UnixMilli(now.UnixMilli()).Sub(time.UnixMilli(n))
	}
	return time.Unix(now.Unix(), 0).Sub(time.Unix(n, 0))
}

// describe fills in an event's id, type and headers. An id that is already there was signed.
func (v *Verifier) describe(e event, res *Result) {
	switch p := v.provider; {
	case v.id != nil:
		res.ID = v.id(e)
	case res.ID != "":
	case p.id != nil:
		res.ID = p.id(e)
	default:
		res.ID = p.idHeader.find(e)
	}
	switch p := v.provider; {
	case v.eventType != nil:
		res.Type = v.eventType(e)
	case p.eventType != nil:
		res.Type = p.eventType(e)
	default:
		res.Type = p.typeHeader.find(e)
	}
	for i, name := range v.forward {
		if value := v.forward[i : i+1].get(e.header); value != "" {
			if res.Headers == nil {
				res.Headers = make([]Header, 0, min(len(v.forward), 5))
			}
			res.Headers = append(res.Headers, Header{name.spelled, value})
		}
	}
}
