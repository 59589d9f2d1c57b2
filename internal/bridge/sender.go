package bridge

import (
	"context"
	"sync"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/guard"
	"github.com/hooklab/hooklab/internal/model"
)

// Sender delivers to stomp endpoints, over one connection for each.
type Sender struct {
	catalog *catalog.Catalog
	links   *Links
	dial    guard.DialFunc
	keepers sync.WaitGroup

	mu       sync.Mutex
	outlets  map[model.ID]*outlet
	draining bool
}

// NewSender makes a sender that reaches the config file's brokers through dial,
// or the system's dialer if that is nil, and the others through the catalog's address guard.
func NewSender(c *catalog.Catalog, links *Links, dial guard.DialFunc) *Sender {
	s := &Sender{catalog: c, links: links, dial: dial, outlets: map[model.ID]*outlet{}}
	c.OnChange(s.catalogChanged)
	return s
}

// Send implements dispatch.Sender. A message is delivered once the broker has sent its receipt.
func (s *Sender) Send(ctx context.Context, m *dispatch.Message) dispatch.Reply {
	o := s.outletOf(m.Endpoint)
	if o == nil {
		return dispatch.Reply{Unsent: true}
	}
	defer o.users.Done()
	return o.send(ctx, outgoing(m))
}

// outletOf gives nil for an endpoint that has changed since, whose message is signed and addressed the old way.
func (s *Sender) outletOf(e *catalog.Endpoint) *outlet {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.outlets[e.ID]
	if o == nil || o.endpoint != e {
		if s.draining || s.catalog.EndpointByID(e.ID) != e {
			return nil
		}
		s.retire(o)
		o = newOutlet(s, e)
		s.outlets[e.ID] = o
		s.keepers.Go(o.keep)
	}
	o.users.Add(1)
	o.used.Store(true)
	return o
}

// catalogChanged also ends the connections that an earlier guard allowed.
func (s *Sender) catalogChanged(change catalog.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	check := func(o *outlet) {
		if e := s.catalog.EndpointByID(o.endpoint.ID); e != o.endpoint || routeTo(s.catalog, e.Broker, e.FromFile) != o.route {
			s.retire(o)
		}
	}
	if change.Kind == catalog.RecordSettings {
		for _, o := range s.outlets {
			check(o)
		}
	} else if o := s.outlets[change.ID]; o != nil {
		check(o)
	}
}

// retire lets an outlet's outstanding messages get their receipts, and then has it closed. It is called with mu held.
func (s *Sender) retire(o *outlet) {
	if o != nil && s.outlets[o.endpoint.ID] == o {
		delete(s.outlets, o.endpoint.ID)
		o.link.close()
		o.end()
	}
}

func (s *Sender) retireIdle(o *outlet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retire(o)
}

// Drain gives the messages that wait for a broker back to the queue, and makes no more connections.
func (s *Sender) Drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draining = true
	for _, o := range s.outlets {
		s.retire(o)
	}
}

// Close drains, and returns once every connection is closed.
func (s *Sender) Close() {
	s.Drain()
	s.keepers.Wait()
}
