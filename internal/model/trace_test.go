package model_test

import (
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/model"
)

func TestTraceID(t *testing.T) {
	const trace, parent = "0123456789abcdef0123456789abcdef", "00000000000000a1"
	const valid = "00-" + trace + "-" + parent + "-01"
	if got := model.TraceID(valid); got != trace {
		t.Errorf("got %q", got)
	}
	for _, invalid := range []string{
		"", valid[1:], valid + "0", strings.ToUpper(valid), "ff" + valid[2:], strings.ReplaceAll(valid, "a", "x"), strings.ReplaceAll(valid, "-", "0"),
		strings.Replace(valid, trace, strings.Repeat("0", 32), 1), strings.Replace(valid, parent, strings.Repeat("0", 16), 1),
	} {
		if got := model.TraceID(invalid); got != "" {
			t.Errorf("%q gave %q", invalid, got)
		}
	}
}
