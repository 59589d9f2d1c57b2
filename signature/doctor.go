package signature

import (
	"errors"
	"fmt"
	"iter"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/problem"
)

// Finding is the doctor's answer. It holds no secret and no signature, but it
// does depend on the secret: show it to the operator, never to the sender.
type Finding struct {
	// Code names the mistake. It is empty if the request verifies.
	Code   string `json:"code" doc:"A stable name for the mistake."`
	Detail string `json:"detail" doc:"What went wrong."`
	Fix    string `json:"fix" doc:"What to do about it."`
}

// FindingConfig is the Code for a Config that NewVerifier refuses, when no mistake explains it.
const FindingConfig = "config_invalid"

func (f Finding) and(other Finding) Finding {
	return Finding{f.Code, f.Detail + "; also, " + other.Detail, f.Fix + " " + other.Fix}
}

// trial is a guess: the schemes and the request that would match if its mistake was made.
type trial struct {
	Finding
	schemes []scheme
	secrets []string
	request Request
}

// suspect gives variations of a trial, each with one more mistake undone.
type suspect func(trial) iter.Seq[trial]

// doctorBudget bounds the bytes that one diagnosis hashes. A body of 1 MiB gets every trial.
const doctorBudget = 512 << 20

// Diagnose tries the usual mistakes, and names the one that makes the signature match.
// It costs up to a few hundred verifications, so do not run it on every refusal of a flood.
func Diagnose(c Config, r Request, now time.Time) Finding {
	r = r.withDefaults()
	p, err := c.provider()
	if err != nil {
		return conclusion(err)
	}
	v, refusal := NewVerifier(c)
	if refusal == nil {
		if _, refusal = v.Verify(r, now); refusal == nil {
			return Finding{}
		}
		if claim, err := authenticate(v.schemes, r); err == nil {
			return v.diagnoseAuthentic(claim, refusal, now)
		}
	}
	given := trial{schemes: p.schemes, secrets: c.credentials(p), request: r}
	if given.matches() {
		return conclusion(refusal) // another setting is at fault
	}
	if refused, ok := errors.AsType[*problem.Error](refusal); ok && p.usesToken && r.Method == http.MethodGet {
		return Finding{refused.Code, refused.Detail, refused.Fix} // Meta's handshake has no signature to examine
	}
	if finding, found := given.search(); found {
		return finding
	}
	if finding, found := otherProvider(c, r, problem.Code(refusal) == CodeMissing); found {
		return finding
	}
	if clean, dirty := given.withCleanSecrets(); dirty && v == nil {
		return conclusion(refusal).and(clean.Finding)
	}
	return conclusion(refusal)
}

func (t trial) search() (Finding, bool) {
	// Junk around a secret is the commonest mistake, and often comes with another.
	if clean, ok := t.withCleanSecrets(); ok {
		if clean.matches() {
			return clean.Finding, true
		}
		if second, found := clean.searchOne(); found {
			return second.and(clean.Finding), true
		}
	}
	return t.searchOne()
}

func (t trial) searchOne() (Finding, bool) {
	if !t.signed() {
		return Finding{}, false
	}
	budget := doctorBudget
	for _, suspect := range []suspect{bodyEdges, secretMistakes, schemeMistakes, timestampMistakes, urlMistakes, bodyRewrites} {
		for guess := range suspect(t) {
			if guess.matches() {
				return guess.Finding, true
			}
			if budget -= len(guess.request.Body.Raw); budget < 0 {
				return Finding{}, false
			}
		}
	}
	return Finding{}, false
}

// signed reports whether the request holds anything where a signature should be.
func (t trial) signed() bool {
	for _, s := range t.schemes {
		if _, err := s.read(t.request); problem.Code(err) != CodeMissing {
			return true
		}
	}
	return false
}

func (t trial) matches() bool {
	schemes, err := withKeys(t.schemes, t.secrets)
	if err != nil {
		return false
	}
	_, err = authenticate(schemes, t.request)
	return err == nil
}

// conclusion is the Finding when no mistake fits.
func conclusion(err error) Finding {
	refusal, ok := errors.AsType[*problem.Error](err)
	switch {
	case !ok:
		return Finding{FindingConfig, err.Error(), "Correct that setting."}
	case refusal.Code != CodeMismatch:
		return Finding{refusal.Code, refusal.Detail, refusal.Fix}
	}
	return Finding{
		"secret_or_body_differs",
		"none of the usual mistakes explains it, so the secret or the body differs from the sender's",
		"Copy the secret again from this very webhook (each endpoint, and test mode, may have its own), and capture the body before anything parses it.",
	}
}

// diagnoseAuthentic explains the refusal of a request whose signature is right.
func (v *Verifier) diagnoseAuthentic(c *claim, refusal error, now time.Time) Finding {
	if p, _ := errors.AsType[*problem.Error](refusal); p.Code != CodeStale && p.Code != CodeFuture {
		return Finding{p.Code, "the signature is right, but " + p.Detail, p.Fix}
	}
	timestamp, _ := c.signedAt()
	const year = 365 * 24 * time.Hour
	if ageOf(timestamp, !c.scheme.millis, now).Abs() < year {
		return unitFinding("the signature is right, but the timestamp is in " + unitName(!c.scheme.millis) + ", not " + unitName(c.scheme.millis))
	}
	age := ageOf(timestamp, c.scheme.millis, now).Round(time.Second)
	if age < 0 {
		return Finding{"clock_skew",
			fmt.Sprintf("the signature is right, but its timestamp is %s ahead of this clock, and %s is allowed", age.Abs(), v.future),
			"Synchronise both clocks with NTP, and check that the sender uses Unix time rather than local time."}
	}
	return Finding{"clock_skew",
		fmt.Sprintf("the signature is right, but its timestamp is %s old by this clock, and %s is allowed", age, v.past),
		"If the request was saved earlier, verify it at the time it came. Otherwise synchronise both clocks with NTP, and sign each attempt when it is sent."}
}

func unitName(millis bool) string {
	if millis {
		return "milliseconds"
	}
	return "seconds"
}

func unitFinding(detail string) Finding {
	return Finding{"timestamp_unit", detail, "Use the scheme's unit, seconds or milliseconds, both in the timestamp that is sent and in the one that is signed."}
}
