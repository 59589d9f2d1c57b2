package pipeline

// Verdict is what one route makes of an event.
type Verdict struct {
	Route   *Route
	Matched bool
	// Reasons says why the route does not match. It names paths, never values.
	Reasons []string
	// Body and OrderKey are those of the route's Delivery, if it matches.
	Body     []byte
	OrderKey string
	// Err is why the route cannot make its body, which makes Plan refuse the event.
	Err error
}

// Explain tries each route on its own, and goes on past a failure.
func Explain(e *Event, routes []*Route) []Verdict {
	verdicts := make([]Verdict, len(routes))
	for i, r := range routes {
		deliveries, err := Plan(e, routes[i:i+1])
		v := Verdict{Route: r, Reasons: r.Match.Explain(e.Type, e.Header, e.Body), Err: err}
		v.Matched = len(v.Reasons) == 0
		if len(deliveries) > 0 {
			v.Body, v.OrderKey = deliveries[0].Body, deliveries[0].OrderKey
		}
		verdicts[i] = v
	}
	return verdicts
}
