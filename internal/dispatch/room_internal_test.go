package dispatch

import (
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
)

// Claims under way when a concurrency is lowered can take the process past maxAhead.
// A lane with nothing leased must still have room then, as nothing else would wake it.
func TestAnIdleLaneHasRoomHoweverMuchOthersLeasedAhead(t *testing.T) {
	d := &Dispatcher{held: load{count: maxAhead + 1000, requests: 100}}
	d.Lease, d.Senders = DefaultLease, map[catalog.Kind]Sender{catalog.KindHTTP: &HTTPSender{}}
	l := &lane{endpoint: &catalog.Endpoint{}, tenant: &tenant{}, answered: true}
	l.endpoint.Kind, l.endpoint.Concurrency = catalog.KindHTTP, 4
	l.gate.SetLimits(limits(l.endpoint))
	if n, _ := d.room(l, time.Now()); n != 4 {
		t.Errorf("room for %d", n)
	}
}
