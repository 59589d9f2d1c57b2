package catalog

import (
	"context"
	"slices"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
)

const rekeyBatch = 500

// RotateKey encrypts everything with the current key, and says how many records that took.
// It is safe to run again, and does nothing if there is nothing to do.
//
// Until it runs, every node seals with the database's key, whichever key it was given as
// the current one. So nodes can be restarted one by one with both keys; all must have been by now.
func (c *Catalog) RotateKey(ctx context.Context, actor string) (reencrypted int, err error) {
	var stale []model.ID
	// The key's record goes first. A node that has not seen it cannot save, so the list is complete.
	err = c.write(ctx, actor, func(ch *change) error {
		stale = nil
		for id, e := range ch.byID {
			if c.underOldKey(e) && e.Kind != recordKey {
				stale = append(stale, id)
			}
		}
		if ch.cipher.Key() == c.keys.Key() {
			return nil
		}
		ch.cipher = c.keys
		r, err := c.open(ch.find(recordKey, model.DefaultTenant, recordKey))
		if err == nil {
			ch.stage(r)
			ch.note(r, "rotate", "")
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	for batch := range slices.Chunk(stale, rekeyBatch) {
		if err := c.write(ctx, actor, func(ch *change) error { return ch.reseal(batch) }); err != nil {
			return reencrypted, err
		}
		reencrypted += len(batch)
	}
	return reencrypted, nil
}

func (c *Catalog) underOldKey(e *entry) bool {
	return e != nil && len(e.Secrets) > 0 && secret.KeyOf(e.Secrets) != c.keys.Key()
}

func (ch *change) reseal(batch []model.ID) error {
	for _, id := range batch {
		if e := ch.byID[id]; ch.catalog.underOldKey(e) {
			r, err := ch.catalog.open(e)
			if err != nil {
				return err
			}
			ch.stage(r)
		}
	}
	return nil
}
