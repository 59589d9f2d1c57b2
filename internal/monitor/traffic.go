package monitor

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/tally"
)

const (
	// saveTrafficEvery is how late other nodes see this one's counts, and how much of them a crash loses.
	saveTrafficEvery = 5 * time.Second
	// subjectsPerSave bounds how long saving keeps other writers waiting.
	subjectsPerSave = 100

	keepMinutes = 7 * time.Hour
	keepHours   = 31 * 24 * time.Hour
)

// traffic is what has been counted and not yet saved, by tenant or endpoint.
type traffic struct {
	saver *chore
	// moving is locked while counts are on their way to the store, so that a reader sees each once.
	moving sync.RWMutex

	mu      sync.Mutex
	unsaved map[model.ID][]minute
}

type minute struct {
	at int64 // Unix milliseconds
	tally.Tally
}

func floor(millis int64, span time.Duration) int64 { return millis - millis%span.Milliseconds() }

func (t *traffic) count(subject model.ID, now time.Time, add func(*tally.Tally)) {
	at := floor(now.UnixMilli(), time.Minute)
	t.mu.Lock()
	defer t.mu.Unlock()
	minutes := t.unsaved[subject]
	if len(minutes) == 0 || minutes[len(minutes)-1].at < at {
		minutes = append(minutes, minute{at: at})
		t.unsaved[subject] = minutes
		t.saver.ask()
	}
	add(&minutes[len(minutes)-1].Tally)
}

func (m *Monitor) saveTraffic(ctx context.Context) (time.Duration, error) {
	m.traffic.mu.Lock()
	subjects := slices.Collect(maps.Keys(m.traffic.unsaved))
	m.traffic.mu.Unlock()
	slices.Sort(subjects)
	for chunk := range slices.Chunk(subjects, subjectsPerSave) {
		if err := m.saveSubjects(ctx, chunk); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

func (m *Monitor) saveSubjects(ctx context.Context, subjects []model.ID) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t := &m.traffic
	t.moving.Lock()
	defer t.moving.Unlock()
	taken := make(map[model.ID][]minute, len(subjects))
	t.mu.Lock()
	for _, subject := range subjects {
		taken[subject] = t.unsaved[subject]
		delete(t.unsaved, subject)
	}
	t.mu.Unlock()

	// A stop must not cut the commit short: if it went through all the same, it would be counted twice.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTime)
	defer cancel()
	err := m.store.AddTallies(ctx, byPeriod(taken))
	if err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		for subject, minutes := range taken {
			t.unsaved[subject] = join(minutes, t.unsaved[subject])
		}
	}
	return err
}

// join keeps one entry for each minute, however often saving fails.
func join(earlier, later []minute) []minute {
	if last := &earlier[len(earlier)-1]; len(later) > 0 && later[0].at == last.at {
		last.Add(&later[0].Tally)
		later = later[1:]
	}
	return append(earlier, later...)
}

func byPeriod(subjects map[model.ID][]minute) map[store.Period]store.Tallies {
	periods := map[store.Period]store.Tallies{}
	for subject, minutes := range subjects {
		for _, m := range minutes {
			for _, span := range [...]time.Duration{time.Minute, time.Hour} {
				p := store.Period{Span: span, At: floor(m.at, span)}
				if periods[p] == nil {
					periods[p] = store.Tallies{}
				}
				if periods[p][subject] == nil {
					periods[p][subject] = new(tally.Tally)
				}
				periods[p][subject].Add(&m.Tally)
			}
		}
	}
	return periods
}

// Window is a run of equal steps, of which the last is under way.
type Window struct {
	Start time.Time
	Step  time.Duration // whole minutes or whole hours
	Steps int
}

// Last gives the window of a length that ends with the step under way at now.
func Last(length, step time.Duration, now time.Time) Window {
	return Window{time.UnixMilli(floor(now.UnixMilli(), step)).UTC().Add(step - length), step, int(length / step)}
}

// Series gives a tenant's or endpoint's tally for each step of a window.
func (m *Monitor) Series(ctx context.Context, subject model.ID, w Window) ([]tally.Tally, error) {
	series := make([]tally.Tally, w.Steps)
	return series, m.sum(ctx, []model.ID{subject}, w, func(_ model.ID, step int) *tally.Tally { return &series[step] })
}

// Totals gives each subject's tally for the whole of a window.
func (m *Monitor) Totals(ctx context.Context, subjects []model.ID, w Window) (store.Tallies, error) {
	totals := store.Tallies{}
	for _, subject := range subjects {
		totals[subject] = new(tally.Tally)
	}
	return totals, m.sum(ctx, subjects, w, func(subject model.ID, _ int) *tally.Tally { return totals[subject] })
}

// sum adds what is stored and what this node has yet to save to the tallies that into gives.
func (m *Monitor) sum(ctx context.Context, subjects []model.ID, w Window, into func(subject model.ID, step int) *tally.Tally) error {
	span := time.Minute
	if w.Step >= time.Hour {
		span = time.Hour
	}
	start, step := w.Start.UnixMilli(), w.Step.Milliseconds()
	end := start + step*int64(w.Steps)
	var starts []int64
	for at := start; at < end; at += span.Milliseconds() {
		starts = append(starts, at)
	}

	t := &m.traffic
	t.moving.RLock()
	defer t.moving.RUnlock()
	stored, err := m.store.Tallies(ctx, span, starts, subjects)
	if err != nil {
		return err
	}
	for _, s := range stored {
		if err := into(s.Subject, int((s.At-start)/step)).AddEncoded(s.Data); err != nil {
			return err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, subject := range subjects {
		for _, unsaved := range t.unsaved[subject] {
			if start <= unsaved.at && unsaved.at < end {
				into(subject, int((unsaved.at-start)/step)).Add(&unsaved.Tally)
			}
		}
	}
	return nil
}
