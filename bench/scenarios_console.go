package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	usualView   metric = "median ms"
	slowestView metric = "slowest ms"
	ofBudget    metric = "median, % of budget"
	viewsOfPage        = 9
	// refreshWait is the least that an open page waits between refreshes.
	refreshWait = 2 * time.Second
)

const consoleConfig = `
endpoints:
  - {name: out, url: "{{.URL}}/0", consumer: acme}
  - {name: stuck, url: "{{.URL}}/hang"}
routes:
  - {name: published, from: app, to: out}
  - {name: inbound, from: github, to: stuck}
contracts:
  - {source: app, type: other, schema: {type: object}}
`

var forConsumer = load{audience: func(int) (string, string) { return "push", "acme" }}

// consolePages are under the default tenant, or else the portal. No event has the word absent.
var consolePages = strings.Fields(`
	overview overview?window=30d start events events?q=absent events?type=absent events?source=hooklab events?consumer=acme events/EVENT
	deliveries deliveries?state=delivered deliveries?state=pending deliveries?state=dead deliveries?type=absent deliveries?state=pending&endpoint=out
	deliveries/DELIVERY dead-letters bulk?action=retry bulk?action=replay sources sources/app sources/github endpoints endpoints/out endpoints/stuck
	new/endpoint routes routes/published tester contracts contracts/app?type=other consumers tokens quota audit tenants
	portal/endpoints portal/endpoints/out portal/deliveries portal/deliveries?state=dead portal/deliveries?state=pending portal/deliveries/DELIVERY
	portal/catalogue portal/new/endpoint`)

func consoleScenarios() []scenario {
	times := map[string]result{}
	pages := []variant{{"/healthz", &consoleStore{first: traffic{load: load{events: 1, audience: forConsumer.audience}, after: timePages(times)}}}}
	for _, page := range consolePages {
		// The first row's round has timed them all, on one gateway.
		pages = append(pages, variant{page, round(func(context.Context, *bench) (result, error) { return times[page], nil })})
	}
	closed := &consoleStore{first: traffic{load: forConsumer}}
	return []scenario{
		{
			"console", "each page over a million events, a tenth of them dead and a tenth waiting; the budget is 20 times /healthz, plus 50 ms",
			[]metric{usualView, slowestView, ofBudget}, pages,
		},
		{"console-open", "published events into that store while pages refresh themselves", []metric{deliveryRate, cpuEach, latencyP99}, []variant{
			{"closed", closed},
			{"three pages open", closed.drive(traffic{load: forConsumer, beside: watch("overview", "events", "dead-letters")})},
		}},
	}
}

// consoleStore holds a fifth of -stored events. The first variant fills it, and the others share it.
type consoleStore struct {
	first traffic
	db    database
}

func (s *consoleStore) prepare(ctx context.Context, b *bench) (_ round, _ func(), err error) {
	if s.db, err = b.filledDatabase(ctx, b.stored/5, consoleConfig, forConsumer); err != nil {
		return nil, nil, err
	}
	err = s.db.exec(ctx,
		fmt.Sprintf(`INSERT INTO dead_letters (id, tenant, endpoint_id, cause, died_at)
			SELECT id, 'default', endpoint_id, 'timeout', queued_at FROM queue ORDER BY id LIMIT %d`, b.stored/50),
		`DELETE FROM queue WHERE id <= (SELECT max(id) FROM dead_letters)`)
	if err == nil && s.db.driver == "pgx" {
		err = s.db.exec(ctx, "VACUUM ANALYZE queue, dead_letters")
	}
	if err != nil {
		s.db.drop()
	}
	return s.drive(s.first), s.db.drop, err
}

func (s *consoleStore) drive(t traffic) round {
	return func(ctx context.Context, b *bench) (result, error) {
		return b.driveGateway(ctx, s.db, consoleConfig, t)
	}
}

// operator is signed in to a console.
type operator struct {
	client *http.Client
	root   string
}

func signIn(ctx context.Context, address string) (operator, error) {
	jar, _ := cookiejar.New(nil) // it cannot fail
	o := operator{&http.Client{Jar: jar}, "http://" + address}
	_, err := o.visit(ctx, "/console/-/sign-in?next=/console/default/quota", "do=sign-in&token="+adminToken)
	return o, err
}

// visit gets a page, or posts a form to it.
func (o operator) visit(ctx context.Context, path, form string) (string, error) {
	method := http.MethodGet
	if form != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, o.root+path, strings.NewReader(form))
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := o.client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK || form == "" && resp.Request.URL.Path != req.URL.Path {
		return "", fmt.Errorf("%s ended at %s with %s", path, resp.Request.URL.Path, resp.Status)
	}
	return string(body), err
}

// places finds what consolePages leave open.
func (o operator) places(ctx context.Context) (*strings.Replacer, error) {
	var pairs []string
	for _, p := range []struct{ name, page, form, pattern string }{
		{"EVENT", "events?source=app", "", `evt_\w+`},
		{"DELIVERY", "deliveries?endpoint=out", "", `dlv_\w+`},
		{"/console/default/portal/", "consumers", "do=link&consumer=acme", `/portal/[\w-]+`},
	} {
		page, err := o.visit(ctx, "/console/default/"+p.page, p.form)
		if err != nil {
			return nil, err
		}
		found := regexp.MustCompile(p.pattern).FindString(page)
		if strings.HasSuffix(p.name, "/") {
			found += "/"
		}
		pairs = append(pairs, p.name, found)
	}
	return strings.NewReplacer(pairs...), nil
}

func timePages(times map[string]result) func(context.Context, string) (result, error) {
	return func(ctx context.Context, address string) (result, error) {
		o, err := signIn(ctx, address)
		if err != nil {
			return nil, err
		}
		measure := func(path string) (result, error) {
			took, err := timeEach(viewsOfPage, func() error {
				_, err := o.visit(ctx, path, "")
				return err
			})
			if err != nil {
				return nil, err
			}
			return result{usualView: quantile(took, .5), slowestView: slices.Max(took)}, nil
		}
		places, err := o.places(ctx)
		if err != nil {
			return nil, err
		}
		floor, err := measure("/healthz")
		for i := 0; i < len(consolePages) && err == nil; i++ {
			var got result
			if got, err = measure(places.Replace("/console/default/" + consolePages[i])); err == nil {
				got[ofBudget] = 100 * got[usualView] / (20*floor[usualView] + 50)
				times[consolePages[i]] = got
			}
		}
		return floor, err
	}
}

// watch keeps pages open, as a browser would, until the load has arrived.
func watch(pages ...string) func(context.Context, string, *ledger) error {
	return func(ctx context.Context, address string, book *ledger) error {
		o, err := signIn(ctx, address)
		if err != nil {
			return err
		}
		arrived := make(chan struct{})
		var tabs errgroup.Group
		for _, page := range pages {
			tabs.Go(func() error {
				for {
					if _, err := o.visit(ctx, "/console/default/"+page, ""); err != nil {
						return err
					}
					select {
					case <-arrived:
						return nil
					case <-time.After(refreshWait):
					}
				}
			})
		}
		book.await(ctx)
		close(arrived)
		return tabs.Wait()
	}
}
