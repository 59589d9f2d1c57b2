package cluster

import (
	"context"

	"github.com/hooklab/hooklab/internal/model"
)

// TradeLinks tells the other nodes how this one's links to brokers are doing, and gives theirs.
// What a node has said lasts as long as its lease.
func (n *Node) TradeLinks(ctx context.Context, own model.Links) ([]model.Links, error) {
	return n.roster.TradeLinks(ctx, n.self(), own)
}
