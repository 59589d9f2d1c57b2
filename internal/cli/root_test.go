package cli

import (
	"strings"
	"testing"
)

func TestAMissingArgumentIsNamed(t *testing.T) {
	var out strings.Builder
	if status := Run(t.Context(), []string{"check"}, nil, &out, &out); status != exitUsage || !strings.Contains(out.String(), "hooklab check FILE") {
		t.Errorf("got %d and %q", status, &out)
	}
}
