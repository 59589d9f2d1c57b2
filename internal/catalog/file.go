package catalog

import (
	"reflect"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
)

// FileVersion is the version of the config file's format.
const FileVersion = 1

// File is the config file, with its secrets read in.
type File struct {
	Version *int `json:"version"`
	SettingsSpec
	Sources   []SourceSpec   `json:"sources"`
	Endpoints []EndpointSpec `json:"endpoints"`
	Routes    []RouteSpec    `json:"routes"`
	Contracts []FileContract `json:"contracts"`
}

// FileContract is a contract in the config file.
type FileContract struct {
	Source string `json:"source"`
	ContractSpec
}

// ParseFile decodes and validates the config file, given as JSON. It needs no database.
func ParseFile(document []byte, outside Outside) (*File, []problem.Mistake) {
	f, c := &File{}, newChecker()
	decoder{outside: &outside}.decode(c, parseObject(c, document), reflect.ValueOf(f).Elem())
	if f.Version == nil {
		c.at("version").rejectf("is required: start the file with `version: %d`", FileVersion)
	} else if *f.Version != FileVersion {
		c.at("version").rejectf("%d is not a version that this HookLab reads; it reads %d", *f.Version, FileVersion)
	}
	var last model.ID
	f.resources(c, func(kind, name, _ string) *resource {
		last++
		return &resource{id: last, tenant: model.DefaultTenant, kind: kind, name: name}
	})
	return f, *c.found
}

// fileWalk validates a File and turns it into resources.
type fileWalk struct {
	start  func(kind, name, consumer string) *resource
	all    []*resource
	byName map[string]map[string]*resource // by kind
	names  map[string][]string             // by kind
	tokens map[string]string               // to the path that has it
}

// resources validates the file and gives its settings, sources, endpoints and routes,
// each built on what start gives for it.
func (f *File) resources(c checker, start func(kind, name, consumer string) *resource) *fileWalk {
	w := &fileWalk{start: start, byName: map[string]map[string]*resource{}, names: map[string][]string{}, tokens: map[string]string{}}
	settings := compileSettings(c, f.SettingsSpec, nil, nil)
	w.declare(c, RecordSettings, RecordSettings, "").spec = encode(f.SettingsSpec)
	for i, spec := range f.Sources {
		c := c.at("sources").item(i)
		r := w.declare(c, RecordSource, spec.Name, "")
		r.setSource(c, spec)
		w.claimTokens(c, r)
	}
	for i, spec := range f.Endpoints {
		c := c.at("endpoints").item(i)
		r := w.declare(c, RecordEndpoint, spec.Name, spec.Consumer)
		r.setEndpoint(c, spec, settings)
		w.claimTokens(c, r)
	}
	for i, spec := range f.Routes {
		c := c.at("routes").item(i)
		r := w.declare(c, RecordRoute, spec.Name, "")
		r.setRoute(c, spec)
		if r.Source = 0; spec.From != AlertSource {
			r.Source = w.lookup(c.at("from"), RecordSource, spec.From).id
		}
		to := w.lookup(c.at("to"), RecordEndpoint, spec.To)
		r.Endpoint, r.Consumer = to.id, to.Consumer
	}
	seen := map[[2]string]bool{}
	for i, spec := range f.Contracts {
		c := c.at("contracts").item(i)
		c.at("source").name(spec.Source)
		w.lookup(c.at("source"), RecordSource, spec.Source)
		compileContract(c, spec.ContractSpec)
		if seen[[2]string{spec.Source, spec.Type}] {
			c.at("type").rejectf("%s has a contract above", quote(spec.Type))
		}
		seen[[2]string{spec.Source, spec.Type}] = true
	}
	return w
}

func (w *fileWalk) declare(c checker, kind, name, consumer string) *resource {
	if w.byName[kind] == nil {
		w.byName[kind] = map[string]*resource{}
	}
	if name != "" && w.byName[kind][name] != nil {
		c.at("name").rejectf("%s is the name of another %s above", quote(name), kind)
	}
	r := w.start(kind, name, consumer)
	r.FromFile, r.Dormant = true, false
	w.all, w.names[kind], w.byName[kind][name] = append(w.all, r), append(w.names[kind], name), r
	return r
}

func (w *fileWalk) lookup(c checker, kind, name string) *resource {
	if r := w.byName[kind][name]; r != nil {
		return r
	}
	if !c.failed() && !c.full() {
		c.failf("the file has no %s %s%s", kind, quote(name), suggest(name, w.names[kind]))
	}
	return &resource{}
}

func (w *fileWalk) claimTokens(c checker, r *resource) {
	for _, token := range r.Tokens {
		if other, taken := w.tokens[token.Value]; taken {
			c.at("token").rejectf("is the token of %s as well: each needs its own", other)
		}
		w.tokens[token.Value] = r.kind + " " + quote(r.name)
	}
}
