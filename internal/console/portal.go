package console

import (
	"cmp"
	"slices"

	"github.com/hooklab/hooklab/internal/manage"
)

// The service keeps each of these to the link's consumer, so the console's own handlers do for many.
func portalPages() []page {
	operations := operate(endpoints, (*manage.Service).Endpoints, nil)
	return []page{
		{"endpoints", showSubscriptions, nil},
		{"endpoints/{name}", showSubscription, actions{
			"delete": endpoints.delete, "rotate": operations["rotate"], "test": sendTest, "reveal": revealSecret, "retry": retry,
		}},
		{"endpoints/{name}/edit", showSubscribe, actions{"save": changeSubscription}},
		{"new/endpoint", showSubscribe, actions{"save": subscribe}},
		{"deliveries", showDeliveries, actions{"retry": retry}},
		{"deliveries/{id}", showDelivery, actions{"retry": retry}},
		{"deliveries/{id}/body.json", downloadDelivery, nil},
		{"bulk", showBulk, actions{"start": startJob}},
		{"jobs/{id}", showJob, actions{"stop": stopJob}},
		{"catalogue", showCatalogue, nil},
		{"{$}", showSubscriptions, nil},
		{"{rest...}", func(*request) error { return noSuchPage() }, nil},
	}
}

func (r *request) subscriptions() manage.Subscriptions { return r.service.Subscriptions(r.Caller) }

func showSubscriptions(r *request) error {
	page, err := r.endpointPage()
	type row struct {
		endpoint
		Subscription manage.Subscription
	}
	list := manage.List[row]{Items: make([]row, len(page.Items)), Next: page.Next}
	for i := 0; i < len(page.Items) && err == nil; i++ {
		list.Items[i].endpoint = page.Items[i]
		list.Items[i].Subscription, err = r.subscriptions().Get(page.Items[i].Name)
	}
	if err != nil {
		return err
	}
	return r.show("portal_endpoints", "Endpoints", list)
}

func showSubscription(r *request) error {
	detail, err := r.endpointDetail()
	subscription, getErr := r.subscriptions().Get(r.PathValue("name"))
	if err = cmp.Or(err, getErr); err != nil {
		return err
	}
	return r.show("portal_endpoint", "Endpoint", struct {
		endpointDetail
		Subscription manage.Subscription
	}{detail, subscription})
}

type typeChoice struct {
	manage.EventType
	Chosen bool
}

func showSubscribe(r *request) error {
	var ask manage.Subscribe
	title, cancel := "Add an endpoint", r.Base+"/endpoints"
	if name := r.PathValue("name"); name != "" {
		current, err := r.subscriptions().Get(name)
		if err != nil {
			return err
		}
		ask, title, cancel = manage.Subscribe{URL: current.URL, Types: current.Types}, "Edit endpoint", cancel+"/"+name
	}
	if r.Problem != nil {
		ask = r.sentSubscription()
	}
	catalogue, err := r.subscriptions().Catalogue()
	if err != nil {
		return err
	}
	choices := make([]typeChoice, len(catalogue))
	for i, entry := range catalogue {
		choices[i] = typeChoice{entry, slices.Contains(ask.Types, entry.Type)}
		ask.Types = slices.DeleteFunc(ask.Types, func(t string) bool { return t == entry.Type })
	}
	return r.show("portal_form", title, struct {
		URL, Cancel, Others string
		Choices             []typeChoice
	}{ask.URL, cancel, joinTypes(ask.Types), choices})
}

func (r *request) sentSubscription() manage.Subscribe {
	return manage.Subscribe{URL: r.Sent("url"), Types: slices.Concat(r.PostForm["type"], splitTypes(r.Sent("types")))}
}

func subscribe(r *request) error {
	added, err := r.subscriptions().Add(r.ctx, r.sentSubscription())
	if err != nil {
		return err
	}
	endpoints.revealIssued(r, added)
	return endpoints.showNamed(r, added.Name, showSubscription)
}

func changeSubscription(r *request) error {
	changed, err := r.subscriptions().Change(r.ctx, r.PathValue("name"), r.sentSubscription())
	if err != nil {
		return err
	}
	return r.done(r.Base+"/endpoints/"+changed.Name, "saved")
}

func showCatalogue(r *request) error {
	catalogue, err := r.subscriptions().Catalogue()
	if err != nil {
		return err
	}
	return r.show("portal_catalogue", "Event types", catalogue)
}
