package session

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// silentIntervals is how long a broker may say nothing. ActiveMQ's first heart-beat comes after two.
const silentIntervals = 3

func (h HeartBeat) offer() string {
	const roundUp = time.Millisecond - 1
	return fmt.Sprintf("%d,%d", (h.Send + roundUp).Milliseconds(), (h.Receive + roundUp).Milliseconds())
}

func (h HeartBeat) negotiate(answer string) (HeartBeat, error) {
	first, second, _ := strings.Cut(answer, ",")
	sends, err1 := strconv.ParseUint(strings.TrimSpace(first), 10, 32)
	wants, err2 := strconv.ParseUint(strings.TrimSpace(second), 10, 32)
	if err1 != nil || err2 != nil {
		return HeartBeat{}, fmt.Errorf("%w: heart-beat %.40q is not two numbers", ErrProtocol, answer)
	}
	agree := func(ours time.Duration, theirs uint64) time.Duration {
		if ours == 0 || theirs == 0 {
			return 0
		}
		return max(ours, time.Duration(theirs)*time.Millisecond)
	}
	return HeartBeat{Send: agree(h.Send, wants), Receive: agree(h.Receive, sends)}, nil
}

// nextBeat is after half the interval, so that a late timer or a slow link does not miss it.
func (s *Session) nextBeat() (at time.Time, ok bool) {
	every := s.info.HeartBeat.Send
	return s.lastSent.Add(every / 2), every > 0 && s.state == open
}

func (s *Session) silenceEnds() (at time.Time, ok bool) {
	every := s.info.HeartBeat.Receive
	return s.lastHeard.Add(every * silentIntervals), every > 0 && s.state != ended
}

// Deadline gives the time at which Tick is next needed. After the Connected event, other calls only delay it.
func (s *Session) Deadline() (at time.Time, ok bool) {
	beat, beats := s.nextBeat()
	silence, listens := s.silenceEnds()
	if beats && (!listens || beat.Before(silence)) {
		return beat, true
	}
	return silence, listens
}

// Excuse counts the broker's silence from now, for a caller that has not been reading.
func (s *Session) Excuse(now time.Time) { s.lastHeard = now }

// Tick queues a heart-beat if one is due, and ends the session if the broker's are overdue. It returns Err.
func (s *Session) Tick(now time.Time) error {
	if at, ok := s.silenceEnds(); ok && !now.Before(at) {
		s.End(fmt.Errorf("%w: nothing came for %v", ErrHeartBeat, now.Sub(s.lastHeard).Round(time.Millisecond)))
	}
	if at, ok := s.nextBeat(); ok && !now.Before(at) {
		if s.lastSent = now; s.Buffered() == 0 {
			s.out = Batch{append(s.out.Data, '\n'), append(s.out.Ends, 1)}
		}
	}
	return s.err
}
