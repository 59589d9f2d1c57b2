package bridge

import (
	"context"
	"sync"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/guard"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
)

// SourceOptions are what Sources work with.
type SourceOptions struct {
	Intake     *intake.Intake
	Dispatcher *dispatch.Dispatcher
	Links      *Links
	// Dial reaches the config file's brokers, and is nil for the system's dialer.
	Dial guard.DialFunc
	// RunAlone runs a job whenever this node is the one that owns id, until ctx ends.
	RunAlone func(ctx context.Context, id model.ID, job func(context.Context))
}

// Sources keeps a consumer running for each stomp source that is not paused.
type Sources struct {
	o       SourceOptions
	workers sync.WaitGroup

	mu       sync.Mutex
	running  map[model.ID]*running
	draining bool
}

// running is a consumer's goroutine, which stays listed until it has ended.
type running struct {
	source *catalog.Source
	route  route
	stop   context.CancelFunc
}

// StartSources starts the consumers, and waits for no broker.
func StartSources(o SourceOptions) *Sources {
	s := &Sources{o: o, running: map[model.ID]*running{}}
	o.Intake.Catalog.OnChange(func(change catalog.Change) {
		if change.Kind == catalog.RecordSource || change.Kind == catalog.RecordSettings {
			s.reconcile()
		}
	})
	s.reconcile()
	return s
}

// reconcile starts a changed source's consumer only when the old one has ended, so that the two never share a queue.
func (s *Sources) reconcile() {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, current := s.o.Intake.Catalog, map[model.ID]bool{}
	for _, source := range c.BrokerSources() {
		if source.Paused || s.draining {
			continue
		}
		way := routeTo(c, source.Broker, source.FromFile)
		if s.running[source.ID] == nil {
			s.start(source, way)
		}
		r := s.running[source.ID]
		current[source.ID] = r.source == source && r.route == way
	}
	for id, r := range s.running {
		if !current[id] {
			r.stop()
		}
	}
}

func (s *Sources) start(source *catalog.Source, way route) {
	ctx, stop := context.WithCancel(context.Background())
	s.running[source.ID] = &running{source, way, stop}
	s.workers.Go(func() {
		s.o.RunAlone(ctx, source.ID, func(ctx context.Context) {
			link := s.o.Links.open(catalog.RecordSource, source.Tenant, source.Name, source.ID)
			defer link.close()
			(&consumer{&s.o, source, way, link}).run(ctx)
		})
		s.mu.Lock()
		delete(s.running, source.ID)
		s.mu.Unlock()
		s.reconcile()
	})
}

// Drain takes no more messages.
func (s *Sources) Drain() {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	s.reconcile()
}

// Close drains, and returns once the messages that were stored are acknowledged and the connections closed.
func (s *Sources) Close() {
	s.Drain()
	s.workers.Wait()
}
