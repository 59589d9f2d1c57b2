package console

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
)

// timelineLength is how many of an event's deliveries its page shows.
const timelineLength = 10

// periods are how far back a list can be asked to go.
var periods = map[string]time.Duration{"1h": time.Hour, "24h": 24 * time.Hour, "7d": 7 * 24 * time.Hour, "30d": 30 * 24 * time.Hour}

func (r *request) pagingInPeriod() manage.Paging {
	paging := r.paging()
	if period, ok := periods[r.Param("last")]; ok {
		paging.Since = time.Now().Add(-period)
	}
	return paging
}

func showEvents(r *request) error {
	if opened, err := r.openByID(r.Param("q")); opened {
		return err
	}
	events, err := r.service.EventOutcomes(r.ctx, r.Caller, r.Tenant, manage.EventQuery{
		Paging: r.pagingInPeriod(), Search: r.Param("q"), Source: r.Param("source"), Type: r.Param("type"),
		Consumer: r.Param("consumer"), State: model.EventState(r.Param("state")),
	})
	choices, sourcesErr := sourceNames(r)
	if err = cmp.Or(r.keepMistake(err), sourcesErr); err != nil {
		return err
	}
	return r.show("events", "Events", struct {
		manage.List[manage.EventOutcome]
		Sources []string
	}{events, choices})
}

// keepMistake has a list show what is wrong with its filters, so that they can be corrected.
func (r *request) keepMistake(err error) error {
	if problem.Code(err) == "invalid_parameter" {
		r.Problem, err = r.problemFor(err), nil
	}
	return err
}

// openByID goes straight to the event or delivery whose id was searched for. A provider's own id may look alike.
func (r *request) openByID(text string) (opened bool, err error) {
	if _, ok := model.ParseDeliveryID(text); ok {
		return true, r.redirect(r.Base + "/deliveries/" + text)
	}
	if strings.HasPrefix(text, model.EventPrefix) {
		if event, err := r.service.Event(r.ctx, r.Caller, r.Tenant, text); err == nil {
			return true, r.redirect(r.Base + "/events/" + event.ID)
		}
	}
	return false, nil
}

func showEvent(r *request) error {
	event, err := r.service.Event(r.ctx, r.Caller, r.Tenant, r.PathValue("id"))
	if err != nil {
		return err
	}
	deliveries, err := r.service.Deliveries(r.ctx, r.Caller, r.Tenant, manage.DeliveryQuery{Paging: manage.Paging{Limit: timelineLength}, EventID: event.ID})
	timeline := make([]history, len(deliveries.Items))
	for i := 0; i < len(timeline) && err == nil; i++ {
		timeline[len(timeline)-1-i], err = r.history(deliveries.Items[i])
	}
	if err != nil {
		return err
	}
	return r.show("event", cmp.Or(event.Type, event.ID), struct {
		manage.EventDetail
		Timeline []history
		More     bool
	}{event, timeline, deliveries.Next != ""})
}

func replay(r *request) error {
	replayed, err := r.service.Replay(r.ctx, r.Caller, r.Tenant, r.PathValue("id"), manage.Replay{Endpoint: r.Sent("endpoint")})
	if replayed.Deliveries == 0 {
		return r.doneUnless(err, "unrouted")
	}
	return r.doneUnless(err, "replayed")
}

func discard(r *request) error {
	_, err := r.service.Discard(r.ctx, r.Caller, r.Tenant, r.PathValue("id"))
	return r.doneUnless(err, "discarded")
}

func erase(r *request) error {
	_, err := r.service.Erase(r.ctx, r.Caller, r.Tenant, r.PathValue("id"))
	return r.doneUnless(err, "erased")
}

func downloadEvent(r *request) error {
	event, err := r.service.Event(r.ctx, r.Caller, r.Tenant, r.PathValue("id"))
	if err != nil {
		return err
	}
	return r.download(event.ID, event.Content)
}

func (r *request) download(id string, content manage.Content) error {
	if content.Body == nil {
		return noSuchPage()
	}
	r.w.Header().Set("Content-Disposition", `attachment; filename="`+id+`.json"`)
	return r.send(http.StatusOK, "application/json", content.Body)
}
