package contract

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/payload"
)

func (sh *shape) count() int {
	if sh == nil {
		return 0
	}
	n := 1 + sh.items.count()
	for _, property := range sh.properties {
		n += property.count()
	}
	return n
}

// References that double at each level stay small, and what lies past the bounds is still checked.
func TestShapeGrowsWithTheSchemaAndHidesNothing(t *testing.T) {
	const levels = 2 * maxShapeDepth
	const level = `{"properties":{"id":{"type":"string"},"left":{"$ref":"%s"},"right":{"$ref":"%[1]s"}}}`
	var defs strings.Builder
	for i := range levels {
		fmt.Fprintf(&defs, `"d%d":%s,`, i, fmt.Sprintf(level, fmt.Sprint("#/$defs/d", i+1)))
	}
	for name, c := range map[string]struct {
		schema string
		most   int
	}{
		"recursive": {fmt.Sprintf(level, "#"), 4},
		"doubling":  {fmt.Sprintf(`{"$ref":"#/$defs/d0","$defs":{%s"d%d":true}}`, &defs, levels), 100 * levels},
	} {
		contract, err := Compile(Spec{Schema: []byte(c.schema)})
		if err != nil {
			t.Fatal(err)
		}
		if n := (<-contract.idle).shape.count(); n > c.most {
			t.Errorf("%s: the shape has %d parts", name, n)
		}
		for depth := range levels {
			for _, side := range []string{`{"left":`, `{"right":`} {
				for id, valid := range map[string]bool{`"a"`: true, `1`: false} {
					body := strings.Repeat(side, depth) + `{"id":` + id + strings.Repeat("}", depth+1)
					if err := contract.Check(nil, payload.New([]byte(body), "", "", 0)); (err == nil) != valid {
						t.Fatalf("%s on %s: %v", name, body, err)
					}
				}
			}
		}
	}
}
