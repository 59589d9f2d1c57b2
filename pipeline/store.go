package pipeline

import (
	"container/list"
	"context"
	"crypto/sha256"
	"sync"
	"time"
)

// State is what a Store knew of an id when it was claimed.
type State uint8

// The states of an id.
const (
	Free State = iota // new, released or expired; it is now the caller's
	Busy              // claimed, and neither finished nor released
	Done              // finished within its window
)

// Store remembers the ids of one sender's events. Its methods are called
// concurrently. One that outlives the process should let a claim lapse after
// longer than any handler takes, or a crash would hold its id for ever.
type Store interface {
	// Claim atomically gives an id's state, and makes a Free one Busy.
	Claim(ctx context.Context, id string, now time.Time) (State, error)
	// Finish makes a claimed id Done until a time.
	Finish(ctx context.Context, id string, until time.Time) error
	// Release makes a claimed id Free.
	Release(ctx context.Context, id string) error
}

// MemoryStore is a Store of bounded size. When it is full it forgets the oldest finished id.
type MemoryStore struct {
	mu       sync.Mutex
	capacity int
	busy     map[digest]bool
	done     map[digest]*list.Element
	oldest   list.List // of finished
}

// digest stands for an id, so that long ones take no more room.
type digest = [sha256.Size]byte

type finished struct {
	id    digest
	until time.Time
}

// NewMemoryStore makes a store that remembers up to capacity finished ids.
func NewMemoryStore(capacity int) *MemoryStore {
	return &MemoryStore{capacity: max(capacity, 1), busy: map[digest]bool{}, done: map[digest]*list.Element{}}
}

// Claim implements Store.
func (s *MemoryStore) Claim(_ context.Context, id string, now time.Time) (State, error) {
	key := sha256.Sum256([]byte(id))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy[key] {
		return Busy, nil
	}
	if e := s.done[key]; e != nil {
		if now.Before(e.Value.(finished).until) {
			return Done, nil
		}
		s.forget(e)
	}
	s.busy[key] = true
	return Free, nil
}

// Finish implements Store.
func (s *MemoryStore) Finish(_ context.Context, id string, until time.Time) error {
	key := sha256.Sum256([]byte(id))
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.busy, key)
	if s.oldest.Len() == s.capacity {
		s.forget(s.oldest.Front())
	}
	s.done[key] = s.oldest.PushBack(finished{key, until})
	return nil
}

// Release implements Store.
func (s *MemoryStore) Release(_ context.Context, id string) error {
	key := sha256.Sum256([]byte(id))
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.busy, key)
	return nil
}

func (s *MemoryStore) forget(e *list.Element) { delete(s.done, s.oldest.Remove(e).(finished).id) }
