package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

const (
	// After a burst, a source's refusals with one code get a record in each recordEvery. The rest are only counted.
	recordBurst = store.RefusalsPerCode
	recordEvery = 5 * time.Second

	saveRefusalsEvery = time.Second
	recordsPerSave    = 50
	keepRefusals      = 7 * 24 * time.Hour
	maxRefusalText    = 1000
)

// refusals holds the records of the last minute or so, which may still change.
type refusals struct {
	saver *chore

	mu      sync.Mutex
	streams map[streamKey]*stream
}

type streamKey struct {
	source model.ID
	code   string
}

type stream struct {
	source  *catalog.Source
	records []*record // oldest first
	// restedAt is when it may have a whole burst again.
	restedAt time.Time
}

type record struct {
	store.Refusal
	unsaved bool
	// examined is nil, or closed when the doctor is done.
	examined chan struct{}
}

// record keeps the cost of a flood's request to a lookup and an addition.
func (m *Monitor) record(r intake.Refusal, now time.Time) {
	m.refusals.mu.Lock()
	key := streamKey{r.Source.ID, r.Problem.Code}
	s := m.refusals.streams[key]
	if s == nil {
		s = new(stream)
		m.refusals.streams[key] = s
	}
	if s.source = r.Source; s.restedAt.Sub(now) > (recordBurst-1)*recordEvery {
		last := s.records[len(s.records)-1]
		last.Count++
		last.LastAt, last.unsaved = now, true
		m.refusals.mu.Unlock()
		m.refusals.saver.ask()
		return
	}
	if s.restedAt.Before(now) {
		s.restedAt = now
	}
	s.restedAt = s.restedAt.Add(recordEvery)
	detail := strings.TrimPrefix(r.Problem.Error(), r.Problem.Code+": ")
	rec := &record{Refusal: store.Refusal{
		Source: r.Source.ID, ID: m.store.NextID(), Status: r.Problem.Status, Code: r.Problem.Code,
		Detail: shorten(detail), Fix: shorten(r.Problem.Fix), Size: r.Size, Count: 1, LastAt: now,
	}}
	s.records = append(s.records[max(0, len(s.records)+1-store.RefusalsPerCode):], rec)
	m.refusals.mu.Unlock()

	sum := model.Digest(r.Body)
	examined := m.doctor.admit(r, rec, now)
	m.refusals.change(rec, func() { rec.Digest, rec.examined = sum, examined })
	m.logRefusal(r, sum)
}

func (r *refusals) change(rec *record, change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	rec.unsaved = true
	r.saver.ask()
}

func shorten(text string) string { return store.Text(text[:min(len(text), maxRefusalText)]) }

func (m *Monitor) saveRefusals(ctx context.Context) (again time.Duration, err error) {
	var unsaved []*record
	var values []store.Refusal
	refusing := map[model.ID]store.Alert{}
	m.refusals.mu.Lock()
	for key, s := range m.refusals.streams {
		before := len(unsaved)
		for _, rec := range s.records {
			if rec.unsaved {
				rec.unsaved, unsaved, values = false, append(unsaved, rec), append(values, rec.Refusal)
			}
			if len(unsaved) > before && m.alarming(rec.Refusal) && s.source.Type != catalog.TypeAlerts {
				refusing[key.source] = sourceAlert(s.source, rec.Refusal)
			}
		}
		if again = recordBurst * recordEvery; len(unsaved) == before && time.Since(s.restedAt) > time.Minute {
			delete(m.refusals.streams, key)
		}
	}
	m.refusals.mu.Unlock()

	for chunk := range slices.Chunk(values, recordsPerSave) {
		if err == nil {
			err = m.store.SaveRefusals(ctx, chunk)
		}
	}
	if err == nil {
		err = m.changeAlerts(ctx, nil, slices.Collect(maps.Values(refusing)))
	}
	if err != nil {
		for _, rec := range unsaved {
			m.refusals.change(rec, func() {})
		}
	}
	return again, err
}

// Refusals gives a source's records from all nodes, newest first.
func (m *Monitor) Refusals(ctx context.Context, source model.ID) ([]store.Refusal, error) {
	waiting, cancel := context.WithTimeout(ctx, quickDiagnosis)
	defer cancel()
	for _, rec := range m.refusals.of(source) {
		if rec.examined != nil {
			select {
			case <-rec.examined:
			case <-waiting.Done():
			}
		}
	}
	own := m.refusals.of(source)
	stored, err := m.store.Refusals(ctx, source)
	all := make([]store.Refusal, len(own))
	for i, rec := range own {
		all[i] = rec.Refusal
	}
	// Of two with one id, this node's own is first, and the newer.
	all = append(all, stored...)
	slices.SortStableFunc(all, func(a, b store.Refusal) int { return cmp.Compare(b.ID, a.ID) })
	all = slices.CompactFunc(all, func(a, b store.Refusal) bool { return a.ID == b.ID })
	seen := map[string]int{}
	return slices.DeleteFunc(all, func(r store.Refusal) bool {
		seen[r.Code]++
		return seen[r.Code] > store.RefusalsPerCode
	}), err
}

func (r *refusals) of(source model.ID) (records []record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, s := range r.streams {
		if key.source == source {
			for _, rec := range s.records {
				records = append(records, *rec)
			}
		}
	}
	return records
}
