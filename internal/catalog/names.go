package catalog

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hooklab/hooklab/problem"
)

// AnyConsumer is the consumer of an endpoint that gets everyone's events.
const AnyConsumer = "*"

const (
	maxConsumer  = 200
	consumerRule = "1 to 200 bytes of printable text without spaces, `*` or `,`"
)

var nameForm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$`)

func (c checker) name(name string) {
	if name == "" {
		c.rejectf("is required")
	} else if !nameForm.MatchString(name) {
		c.rejectf("%s is not a name: use up to 100 letters, digits, `-`, `_` and `.`, starting with a letter or digit", quote(name))
	}
}

// CheckConsumer refuses what cannot be the consumer of an event, such as AnyConsumer.
func CheckConsumer(consumer string) error {
	if validConsumer(consumer) {
		return nil
	}
	return problem.New(http.StatusBadRequest, "invalid_consumer", "a consumer is "+consumerRule,
		"Name one customer by your own id for it, such as cus_A1.")
}

// A star would read as a pattern, a comma as two headers joined, and only dots as a path.
func validConsumer(consumer string) bool {
	return len(consumer) <= maxConsumer && strings.Trim(consumer, ".") != "" && utf8.ValidString(consumer) &&
		!strings.ContainsFunc(consumer, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' || r == '*' || r == ',' })
}

func (c checker) consumer(consumer string) {
	if consumer != "" && !validConsumer(consumer) {
		c.rejectf("%s is not a consumer, which is %s", quote(consumer), consumerRule)
	}
}

// line checks text that goes into a header or a frame. It never shows the text.
func (c checker) line(text string, limit int) {
	if len(text) > limit {
		c.rejectf("is longer than %d bytes", limit)
	} else if strings.ContainsFunc(text, unicode.IsControl) {
		c.rejectf("holds a line break or another control character")
	}
}

// suggest names the one of known that a word is a slip of the fingers from, as the end of a sentence.
func suggest(word string, known []string) string {
	best, slips := "", min(2, len(word)/2)
	word = strings.ToLower(word)
	for _, candidate := range known {
		for lower := strings.ToLower(candidate); within(word, lower, slips); slips-- {
			best = candidate
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// within reports whether so many bytes added, dropped or changed can turn a into b.
func within(a, b string, slips int) bool {
	if max(len(a)-len(b), len(b)-len(a)) > slips {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	return a == "" || b == "" || slips > 0 && (within(a[1:], b[1:], slips-1) || within(a[1:], b, slips-1) || within(a, b[1:], slips-1))
}

// oneOf checks an optional value against the choices.
func (c checker) oneOf(value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		c.rejectf("%s is not one of %s%s", quote(value), strings.Join(choices, ", "), suggest(value, choices))
	}
}
