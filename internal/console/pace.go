package console

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/problem"
)

// actionsPerMinute is for each consumer. Its tests and retries use its tenant's quota, and the gateway's disk.
const actionsPerMinute = 60

// pace counts what consumers do, and starts afresh each minute.
type pace struct {
	mu    sync.Mutex
	until time.Time
	taken map[[2]string]int
}

func (p *pace) take(c manage.Caller, now time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !now.Before(p.until) {
		p.until, p.taken = now.Add(time.Minute), map[[2]string]int{}
	}
	key := [2]string{c.Tenant, c.Consumer}
	if p.taken[key]++; p.taken[key] > actionsPerMinute {
		return problem.New(http.StatusTooManyRequests, "too_many_actions", fmt.Sprintf("you have done %d things in a minute, which is the most", actionsPerMinute),
			"Wait a minute. An endpoint's page can retry all of its failures at once.")
	}
	return nil
}
