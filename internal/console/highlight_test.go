package console

import (
	"bytes"
	"encoding/json"
	"html"
	"regexp"
	"strings"
	"testing"
)

var spans = regexp.MustCompile(`<span class="[a-z]+">|</span>`)

func FuzzHighlightOnlyIndents(f *testing.F) {
	for _, seed := range []string{`{"a":[1.10,-2e400,true,null,{ },[]],"<b>":"\\\"</span>&amp;","c":{"d":"[redacted]"}}`, ` "x" `, `7615917337495251231`, `}{"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		shown := spans.ReplaceAllString(string(highlight(text)), "")
		if strings.ContainsAny(shown, "<>") {
			t.Fatalf("markup got through: %s", shown)
		}
		var want bytes.Buffer
		if json.Indent(&want, bytes.TrimSpace(text), "", "  ") != nil || !json.Valid(text) || strings.Contains(want.String(), strings.Repeat("  ", maxIndent)) {
			return
		}
		if got := html.UnescapeString(shown); got != strings.ToValidUTF8(want.String(), "\ufffd") {
			t.Errorf("got\n%s\nwant\n%s", got, &want)
		}
	})
}

func TestAHugeBodyIsCut(t *testing.T) {
	for _, text := range []string{`"` + strings.Repeat("a", 2<<20) + `"`, strings.Repeat("[", 1<<20), "[" + strings.Repeat("1,", 1<<20) + "1]"} {
		if got := string(highlight([]byte(text))); len(got) > maxHighlighted+1000 || !strings.Contains(got, "too long to show") {
			t.Errorf("%.10s… takes %d bytes", text, len(got))
		}
	}
}
