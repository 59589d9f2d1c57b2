package intake

import (
	"context"
	"errors"
	"time"

	"github.com/hooklab/hooklab/internal/quota"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

// longestPause lets a source notice soon that its quota was raised.
const longestPause = 5 * time.Second

// commitWithinQuota charges the tenant only for an event that gets stored.
func (in *Intake) commitWithinQuota(ctx context.Context, a *store.Accept) (Receipt, error) {
	room, err := in.Quotas.Reserve(in.Catalog.Tenant(a.Event.Tenant), quota.Cost{Events: 1, Bytes: a.Event.Size, Deliveries: int64(len(a.Jobs))})
	if problem.Code(err) == quota.Code {
		return in.duplicateOr(ctx, a.Key, err)
	} else if err != nil {
		return Receipt{}, Unavailable()
	}
	receipt, err := in.commit(a)
	room.Settle(err == nil && !receipt.Duplicate)
	return receipt, err
}

// Pause is for a source that fetches its events, such as a broker's queue. After a refusal that will
// pass (a quota, an outage) it gives how long to take no more before submitting the same event again, and otherwise 0.
func Pause(err error) time.Duration {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		return min(p.RetryAfter, longestPause)
	}
	return 0
}
