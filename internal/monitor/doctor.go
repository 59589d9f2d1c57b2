package monitor

import (
	"bytes"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
)

const (
	// Together these bound the bodies that wait for the doctor.
	maxPatients     = 32
	maxPatientBytes = 1 << 20
	// quickDiagnosis is how long a reader waits for findings.
	quickDiagnosis = 25 * time.Millisecond
)

// doctor diagnoses recorded refusals one at a time, away from their requests, and rests as a chore does.
type doctor struct{ waiting chan patient }

type patient struct {
	source  *catalog.Source
	request signature.Request
	at      time.Time
	record  *record
	done    chan struct{}
}

// admit gives a channel that is closed after the diagnosis, or nil if there will be none.
func (d doctor) admit(r intake.Refusal, rec *record, at time.Time) chan struct{} {
	if r.Unverified == nil || len(r.Body) > maxPatientBytes || len(d.waiting) == maxPatients {
		return nil
	}
	request, body := *r.Unverified, r.Unverified.Body
	request.Header = request.Header.Clone() // the patient outlives its request
	request.Body = payload.New(bytes.Clone(body.Raw), body.ContentType, body.ContentEncoding, min(body.Limit(), maxPatientBytes))
	p := patient{r.Source, request, at, rec, make(chan struct{})}
	select {
	case d.waiting <- p:
		return p.done
	default:
		return nil
	}
}

func (m *Monitor) diagnose() {
	for m.running.Err() == nil {
		select {
		case <-m.running.Done():
		case p := <-m.doctor.waiting:
			began := time.Now()
			finding := signature.Diagnose(p.source.SignatureConfig(p.at), p.request, p.at)
			finding.Detail, finding.Fix = shorten(finding.Detail), shorten(finding.Fix)
			m.refusals.change(p.record, func() { p.record.Finding = finding })
			close(p.done)
			sleep(m.running, restAfter(time.Since(began)))
		}
	}
}
