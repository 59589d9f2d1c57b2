package intake

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"net/http"

	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

func duplicateKey(s Submission) *store.Key {
	if s.Key == "" {
		return nil
	}
	// No name holds a NUL, so the parts cannot run into each other.
	sum := sha256.Sum256([]byte(s.Source.Tenant + "\x00" + s.Source.Name + "\x00" + s.Consumer + "\x00" + s.Key))
	key := &store.Key{High: number(sum[:]), Low: number(sum[8:]), Window: s.Source.DuplicateWindow}
	if s.SameBytes {
		h := sha256.New()
		h.Write([]byte(s.Type + "\x00"))
		h.Write(s.Body.Raw)
		key.Fingerprint = number(h.Sum(sum[:0]))
	}
	return key
}

func number(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) }

// duplicateOr acknowledges a repeat that would be refused if it were new.
func (in *Intake) duplicateOr(ctx context.Context, key *store.Key, refusal error) (Receipt, error) {
	if key == nil {
		return Receipt{}, refusal
	}
	switch original, err := in.Store.Original(ctx, key); {
	case err != nil:
		return Receipt{}, Unavailable()
	case original != nil:
		return repeat(key, original)
	}
	return Receipt{}, refusal
}

func repeat(key *store.Key, original *store.Original) (Receipt, error) {
	if key.Fingerprint != original.Fingerprint {
		return Receipt{}, problem.New(http.StatusConflict, "idempotency_conflict",
			"this Idempotency-Key was used before, with another type or body",
			"Give each event its own key. To retry one, serialise it once and send the same bytes again.")
	}
	return Receipt{EventID: original.EventID, Duplicate: true}, nil
}
