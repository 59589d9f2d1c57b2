package console

import (
	"cmp"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/monitor"
)

const alertsShown = 6

func showOverview(r *request) error {
	tenant, err := r.service.Tenant(r.Caller, r.Tenant)
	if err != nil {
		return err
	}
	charts, trafficErr := r.traffic("", tenant.CreatedAt)
	backlog, backlogErr := r.service.Backlog(r.ctx, r.Caller, r.Tenant)
	alerts, alertsErr := r.alerts()
	events, eventsErr := r.service.Events(r.ctx, r.Caller, r.Tenant, manage.EventQuery{Paging: manage.Paging{Limit: 1}})
	picture, flowErr := r.flow(alerts.Items)
	if err := cmp.Or(trafficErr, backlogErr, alertsErr, eventsErr, flowErr); err != nil {
		return err
	}
	fresh := len(events.Items) == 0
	if fresh && len(picture.Routes) == 0 && len(alerts.Items) == 0 {
		return r.redirect(r.Base + "/start")
	}
	shown := min(len(alerts.Items), alertsShown)
	return r.show("overview", "Overview", struct {
		Traffic            traffic
		Backlog            manage.Backlog
		Alerts, MoreAlerts []monitor.Notice
		Flow               flow
		Fresh              bool
	}{charts, backlog, alerts.Items[:shown], alerts.Items[shown:], picture, fresh})
}
