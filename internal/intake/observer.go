package intake

import (
	"errors"
	"net/http"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
)

// Observer hears what becomes of each event. Its methods must be quick, and safe for concurrent use.
type Observer interface {
	// Stored follows an event, or a replay's deliveries, being on disk.
	Stored(*store.Accept)
	// Repeated follows a duplicate.
	Repeated(*catalog.Source)
	// Refused follows a refusal, and an event that was kept as rejected.
	Refused(Refusal)
}

// Refusal is a request or message that a source did not accept.
type Refusal struct {
	Source  *catalog.Source // nil if the request named none that exists
	Problem *problem.Error
	Header  http.Header
	Size    int64
	Body    []byte // nil if it was not read
	// Unverified is the request, if its signature or timestamp was the cause.
	Unverified *signature.Request
}

// TellStored tells the observers of what is now on disk.
func (in *Intake) TellStored(a *store.Accept) {
	for _, o := range in.Observers {
		o.Stored(a)
	}
}

// Refuse tells the observers of a refusal, and gives its error back.
func (in *Intake) Refuse(r Refusal, err error) error {
	var ok bool
	if r.Problem, ok = errors.AsType[*problem.Error](err); !ok {
		return err
	}
	r.Size = max(r.Size, int64(len(r.Body)))
	for _, o := range in.Observers {
		o.Refused(r)
	}
	return err
}
