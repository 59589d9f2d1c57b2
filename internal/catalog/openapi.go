package catalog

import "github.com/danielgtaylor/huma/v2"

// Schema describes the type in the OpenAPI document.
func (Size) Schema(huma.Registry) *huma.Schema { return numberOrText() }

// Schema describes the type in the OpenAPI document.
func (Rate) Schema(huma.Registry) *huma.Schema { return numberOrText() }

// Schema describes the type in the OpenAPI document.
func (Status) Schema(huma.Registry) *huma.Schema { return numberOrText() }

func numberOrText() *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}}}
}
