package postgres

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/hooklab/hooklab/internal/model"
)

// TradeLinks stores the state of a node's links to brokers, and gives that of each other node that is alive.
func (r *Roster) TradeLinks(ctx context.Context, node int64, own model.Links) (others []model.Links, err error) {
	text, err := json.Marshal(own)
	if err != nil {
		return nil, err
	}
	err = withConn(ctx, r.db, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, `WITH saved AS (UPDATE nodes SET links = $2 WHERE node = $1 AND links <> $2)
			SELECT links::json FROM nodes WHERE node <> $1 AND expires_at > `+nowMicros, node, string(text))
		others, err = pgx.CollectRows(rows, pgx.RowTo[model.Links])
		return err
	})
	return others, err
}
