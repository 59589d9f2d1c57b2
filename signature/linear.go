package signature

import (
	"errors"
	"time"

	"github.com/tidwall/sjson"
)

// linearTime reads the body: the Linear-Timestamp header is not signed.
func linearTime(c *claim) (string, bool) { return scalar(lookup(c.Body, "webhookTimestamp")), true }

func prepareLinear(_ *Signer, m Message, now time.Time) (Message, error) {
	if m.Verbatim {
		return m, nil
	}
	if !isObject(m.Body) {
		return m, errors.New("linear puts the time in the body, which must be a JSON object")
	}
	var err error
	m.Body, err = sjson.SetBytes(m.Body, "webhookTimestamp", now.UnixMilli())
	return m, err
}
