package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/hooklab/hooklab/internal/model"
)

// maxOutcomes bounds the deliveries that Outcomes reads, however wide the events fan out.
const maxOutcomes = 2000

// Outcomes counts the deliveries of a tenant's events by state. It leaves out the older events once it has read too many.
func (s *Store) Outcomes(ctx context.Context, tenant string, events []model.ID) (map[model.ID]map[model.DeliveryState]int, error) {
	rows, err := collect(ctx, s.read(), func(r *sql.Rows, d *model.Delivery) error { return r.Scan(&d.EventID, &d.State) },
		fmt.Sprintf(`SELECT d.event_id, %s FROM deliveries d %s WHERE d.event_id IN %s AND coalesce(d.tenant, '') = $1 ORDER BY d.event_id DESC LIMIT %d`,
			s.deliveryState(), joinQueue+joinDead, idList(events), maxOutcomes), tenant)
	outcomes := map[model.ID]map[model.DeliveryState]int{}
	for _, event := range events {
		if len(rows) < maxOutcomes || event > rows[len(rows)-1].EventID {
			outcomes[event] = map[model.DeliveryState]int{}
		}
	}
	for _, d := range rows {
		if counts := outcomes[d.EventID]; counts != nil {
			counts[d.State]++
		}
	}
	return outcomes, err
}
