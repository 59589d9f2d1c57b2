package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const (
	storedEvents metric = "stored"
	eventList    metric = "events ms"
	typeFilter   metric = "type= ms"
	deliveryList metric = "deliveries ms"
	pendingList  metric = "pending ms"
	deadList     metric = "dead ms"
)

// lists are timed after the load. No event has the type, so that filter looks at all that it may.
var lists = map[metric]string{
	eventList: "events", typeFilter: "events?type=absent",
	deliveryList: "deliveries", pendingList: "deliveries?state=pending", deadList: "deliveries?state=dead",
}

var storeScenarios = []scenario{
	{
		"stored", "published events of 1 KiB into a full store, a fifth of which waits for an endpoint that hangs",
		[]metric{storedEvents, deliveryRate, idleMemory, peakMemory, startTime, eventList, typeFilter, deliveryList, pendingList, deadList},
		[]variant{
			{"empty", gateway(oneStuckEndpoint, traffic{after: timeLists})},
			{"a tenth", filledStore{10}},
			{"full", filledStore{1}},
		},
	},
}

const oneStuckEndpoint = `
endpoints:
  - {name: out, url: "{{.URL}}/0"}
  - {name: stuck, url: "{{.URL}}/hang"}
routes:
  - {name: published, from: app, to: out}
  - {name: inbound, from: github, to: stuck}
`

// filledStore holds -stored events divided by its divisor. Its rounds share one database, and add to it.
type filledStore struct{ divisor int }

// filledDatabase holds copies of one published event, and of one from GitHub that is stuck.
func (b *bench) filledDatabase(ctx context.Context, total int, config string, published load) (database, error) {
	db, err := b.newDatabase(ctx)
	if err != nil {
		return db, err
	}
	fmt.Fprintf(b.progress, "storing %d events\n", total)
	single := *b
	single.n = 1
	_, err = single.driveGateway(ctx, db, config, traffic{load: published, before: &load{github: true, eventType: "stuck"}})
	if err == nil {
		err = db.multiply(ctx, total)
	}
	if err != nil {
		db.drop()
	}
	return db, err
}

func (f filledStore) prepare(ctx context.Context, b *bench) (round, func(), error) {
	total := b.stored / f.divisor
	db, err := b.filledDatabase(ctx, total, oneStuckEndpoint, load{})
	if err != nil {
		return nil, nil, err
	}
	return func(ctx context.Context, b *bench) (result, error) {
		got, err := b.driveGateway(ctx, db, oneStuckEndpoint, traffic{after: timeLists})
		if err == nil {
			got[storedEvents] = float64(total)
		}
		return got, err
	}, db.drop, nil
}

func timeLists(ctx context.Context, address string) (result, error) {
	got := result{}
	for m, path := range lists {
		took, err := timeEach(5, func() error { return manage(ctx, address, http.MethodGet, path, "") })
		if err != nil {
			return nil, err
		}
		got[m] = quantile(took, .5)
	}
	return got, nil
}

// manage sends a request as the admin, to a path under the default tenant.
func manage(ctx context.Context, address, method, path, body string) error {
	_, err := askAsAdmin(ctx, method, "http://"+address+"/api/v1/tenants/default/"+path, body)
	return err
}

func askAsAdmin(ctx context.Context, method, url, body string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+adminToken)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s: %s %s", url, resp.Status, answer)
	}
	return answer, err
}
