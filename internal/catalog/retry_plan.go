package catalog

import (
	"fmt"
	"slices"
	"time"
)

// RetryWaits gives the waits between an endpoint's attempts, or the file's defaults for "".
// Any waits that are given replace them. It needs none of the file's secrets.
func (f *File) RetryWaits(endpoint string, waits []Duration) ([]time.Duration, error) {
	e := compileDefaults(newChecker(), f.EndpointDefaults) // ParseFile has reported what matters
	if i := slices.IndexFunc(f.Endpoints, func(e EndpointSpec) bool { return e.Name == endpoint }); i >= 0 {
		e.overlay(newChecker(), f.Endpoints[i].DeliverySpec)
	} else if endpoint != "" {
		return nil, fmt.Errorf("the config file has no endpoint %s", quote(endpoint))
	}
	c := newChecker()
	if e.overlay(c, DeliverySpec{Retry: waits}); len(*c.found) > 0 {
		return nil, fmt.Errorf("%s: %s", (*c.found)[0].Path, (*c.found)[0].Detail)
	}
	return e.Retry, nil
}
