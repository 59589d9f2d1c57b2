package server

import (
	"context"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/bulk"
	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/retention"
)

// What one node does for all.
const (
	bulkWork model.ID = 201 + iota
	retentionWork
)

// jobPoll is how soon a job starts that was given to another node than the one that runs them.
const jobPoll = 500 * time.Millisecond

func (s *Server) newJobRunner() *bulk.Runner {
	o := bulk.Options{Store: s.Store, Catalog: s.Catalog, Intake: s.Intake, Dispatcher: s.Dispatcher, Log: s.Log}
	if s.node != nil {
		o.Poll = jobPoll
	}
	return bulk.New(o)
}

func (s *Server) startUpkeep(ctx context.Context) error {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	workers.Go(func() { s.RunAlone(ctx, bulkWork, s.jobs.Run) })
	changed := make(chan struct{}, 1)
	s.Catalog.OnChange(func(change catalog.Change) {
		if change.Kind == catalog.RecordSettings {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	})
	workers.Go(func() {
		s.RunAlone(ctx, retentionWork, func(ctx context.Context) { retention.Run(ctx, s.Store, s.Catalog, changed, s.Log) })
	})
	s.onStop(func(context.Context) error {
		stop()
		workers.Wait()
		return nil
	})
	return nil
}
