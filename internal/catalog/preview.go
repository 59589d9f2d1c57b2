package catalog

import (
	"github.com/hooklab/hooklab/internal/contract"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/pipeline"
)

// Preview is one source of a File, compiled without a database, for trying events on.
type Preview struct {
	Source *Source
	// Routes are all of the source's, whichever consumers they serve.
	Routes    []*pipeline.Route
	Endpoints map[string]*Endpoint
	Contracts map[string]*contract.Contract // by event type
}

// Preview compiles one source. The File's secrets may be missing, so nothing in it can verify or sign.
func (f *File) Preview(source string) (*Preview, error) {
	c := newChecker() // ParseFile has reported what matters
	p := &Preview{Endpoints: map[string]*Endpoint{}, Contracts: map[string]*contract.Contract{}}
	if source == AlertSource {
		p.Source = alertSource(0, model.DefaultTenant)
	}
	for _, spec := range f.Sources {
		if spec.Name == source {
			p.Source = compileSource(c, &resource{tenant: model.DefaultTenant, name: source}, spec)
		}
	}
	if p.Source == nil {
		return nil, notFound(RecordSource, source)
	}
	for _, spec := range f.Endpoints {
		p.Endpoints[spec.Name] = &Endpoint{Name: spec.Name, Consumer: spec.Consumer}
	}
	for _, spec := range f.Routes {
		if spec.From == source {
			p.Routes = append(p.Routes, compileRoute(c, spec))
		}
	}
	for _, spec := range f.Contracts {
		if spec.Source == source {
			p.Contracts[spec.Type] = compileContract(c, spec.ContractSpec)
		}
	}
	return p, nil
}
