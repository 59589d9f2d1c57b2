package cli

import (
	"regexp"
	"strings"
	"testing"
)

func TestVersionIsACommandAndAFlag(t *testing.T) {
	for _, arg := range []string{"version", "--version"} {
		var out strings.Builder
		if status := Run(t.Context(), []string{arg}, nil, &out, &out); status != 0 || !regexp.MustCompile(`^hooklab \S+ \(go.+, \w+/\w+\)\n$`).MatchString(out.String()) {
			t.Errorf("%s gave %d and %q", arg, status, &out)
		}
	}
}
