package catalog

import (
	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/pipeline/route"
	"github.com/hooklab/hooklab/pipeline/transform"
)

// RouteSpec is a route as users write it.
type RouteSpec struct {
	Name string `json:"name,omitempty" doc:"Unique among the tenant's routes."`
	From string `json:"from" doc:"A source's name."`
	To   string `json:"to" doc:"An endpoint's name."`
	route.Spec
	Transform []transform.Op `json:"transform,omitempty" doc:"Operations on the body, in order."`
	Budget    BudgetSpec     `json:"budget,omitzero" doc:"Bounds on the transform."`
}

// BudgetSpec bounds a transform's work.
type BudgetSpec struct {
	InputBytes  Size `json:"input_bytes,omitempty" doc:"The largest JSON read. The default is the body limit."`
	OutputBytes Size `json:"output_bytes,omitempty" doc:"The largest JSON written. The default is the body limit."`
	Operations  int  `json:"operations,omitempty" doc:"The most operations. The default is 100."`
}

// setRoute validates a spec and makes it the resource's. The caller binds it to its source and endpoint.
func (r *resource) setRoute(c checker, spec RouteSpec) {
	c.at("name").name(spec.Name)
	c.at("from").name(spec.From)
	c.at("to").name(spec.To)
	compileRoute(c, spec)
	for i, condition := range spec.When {
		if condition.Exists == nil && redact.Withheld(condition.Header) {
			c.at("when").item(i).at("header").rejectf(
				"%s is named like a credential, so conditions do not see its value: use exists, another header or a path", quote(condition.Header))
		}
	}
	r.spec = encode(spec)
}

func compileRoute(c checker, spec RouteSpec) *pipeline.Route {
	matcher, err := route.Compile(spec.Spec)
	c.adopt(err)
	steps, err := transform.Compile(spec.Transform, transform.Budget{
		InputBytes:  c.at("budget.input_bytes").size(spec.Budget.InputBytes, 0, "1", maxBodyLimit),
		OutputBytes: c.at("budget.output_bytes").size(spec.Budget.OutputBytes, 0, "1", maxBodyLimit),
		Operations:  spec.Budget.Operations,
	})
	c.adopt(err)
	return &pipeline.Route{Name: spec.Name, To: spec.To, Match: matcher, Transform: steps}
}
