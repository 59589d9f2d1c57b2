package contract_test

import (
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/contract"
	"github.com/hooklab/hooklab/payload"
)

func checking(c *contract.Contract, raw []byte) func(*testing.B) {
	return func(b *testing.B) {
		b.SetBytes(int64(len(raw)))
		b.ReportAllocs()
		for b.Loop() {
			if err := c.Check(nil, payload.New(raw, "", "", 0)); err != nil {
				b.Fatal(err)
			}
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	const order = `{"type":"object","required":["id","items"],"properties":{"id":{"type":"string"},"state":{"enum":["new","paid"]},
		"items":{"type":"array","items":{"required":["sku"],"properties":{"sku":{"type":"string"},"quantity":{"type":"integer","minimum":1}}}}}}`
	c := compile(b, schema(order))
	for name, items := range map[string]int{"3-items": 3, "1000-items": 1000, "100000-items": 100_000} {
		raw := []byte(`{"id":"o1","state":"paid","note":"` + strings.Repeat("x", 850) + `","items":[` + strings.Repeat(`{"sku":"A-1000","quantity":2,"price":19.99},`, items-1) + `{"sku":"B"}]}`)
		b.Run(name, checking(c, raw))
	}
}

// BenchmarkFewFields checks two fields of a large event, with the schema written in each usual way.
func BenchmarkFewFields(b *testing.B) {
	const order = `{"type":"object","required":["id"],"properties":{"id":{"type":"string"},"state":{"enum":["new","paid"]}}}`
	raw := []byte(`{"id":"o1","state":"paid","items":[` + strings.Repeat(`{"sku":"A-1000","quantity":2,"price":19.99},`, 1000) + `{}]}`)
	for name, text := range map[string]string{
		"inline": order, "ref": `{"$ref":"#/$defs/order","$defs":{"order":` + order + `}}`, "oneOf": `{"oneOf":[` + order + `,{"required":["ping"]}]}`,
	} {
		c := compile(b, schema(text))
		b.Run(name, checking(c, raw))
	}
}
