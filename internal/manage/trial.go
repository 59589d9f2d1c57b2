package manage

import "github.com/hooklab/hooklab/internal/catalog"

// Try says what a source's contracts and routes make of a sample event, which is neither stored nor sent.
// It never takes a stored event, whose hidden values a condition could be used to guess.
func (s *Service) Try(c Caller, tenant, source string, sample catalog.Sample) (*catalog.Trial, error) {
	return run(s, c, tenant, Viewer, func() (*catalog.Trial, error) { return s.o.Catalog.Try(tenant, source, sample) })
}
