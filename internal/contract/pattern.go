package contract

import (
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Counted repeats are written out when a pattern is compiled, so a short one can be huge.
const (
	maxPatternBytes = 8 << 10
	maxStates       = 200_000 // of all of a schema's patterns
)

// pattern is a regular expression and a bound on what it does for each byte.
type pattern struct {
	*regexp.Regexp
	states int64
}

func statesOf(re jsonschema.Regexp) int64 {
	p, _ := re.(pattern)
	return p.states
}

// patternEngine compiles each of one schema's patterns once, within the limits.
func patternEngine() jsonschema.RegexpEngine {
	known, total := map[string]pattern{}, int64(0)
	return func(text string) (jsonschema.Regexp, error) {
		if p, ok := known[text]; ok {
			return p, nil
		}
		if len(text) > maxPatternBytes || total > maxStates {
			return nil, errLargePatterns
		}
		parsed, err := syntax.Parse(text, syntax.Perl)
		if err != nil {
			return nil, err
		}
		p := pattern{states: countStates(parsed)}
		if total += p.states; total > maxStates {
			return nil, errLargePatterns
		}
		if p.Regexp, err = regexp.Compile(text); err != nil {
			return nil, err
		}
		known[text] = p
		return p, nil
	}
}

// checkPattern is the format "regex".
func checkPattern(value any) error {
	text, _ := value.(string)
	if len(text) > maxPatternBytes {
		return errLargePatterns
	}
	_, err := syntax.Parse(text, syntax.Perl)
	return err
}

var errLargePatterns = fmt.Errorf("a pattern has at most %d bytes, and all of them %d parts with their repeats written out; use maxLength for a length",
	maxPatternBytes, maxStates)

func countStates(re *syntax.Regexp) int64 {
	n := int64(1 + len(re.Rune))
	if re.Op == syntax.OpCharClass {
		n = int64(1 + len(re.Rune)/64)
	}
	for _, sub := range re.Sub {
		n += countStates(sub)
	}
	return n * int64(max(1, re.Min, re.Max))
}
