package main

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == relayCommand {
		main()
		return
	}
	m.Run()
}

func TestEveryScenarioRuns(t *testing.T) {
	testScenarios(t, scenarios(), "-n", "100", "-stored", "1000", "-for", "1s")
}

func testScenarios(t *testing.T, scenarios []scenario, flags ...string) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			args := slices.Concat(flags, []string{"-binary", gatewaytest.Binary(t), "-rounds", "1", s.name})
			if err := run(t.Context(), args, &out, io.Discard); err != nil {
				t.Fatal(err)
			}
			for _, v := range s.variants {
				if !regexp.MustCompile(`\| ` + regexp.QuoteMeta(v.name) + `[ |]+\d`).MatchString(out.String()) {
					t.Errorf("no figure for %q in\n%s", v.name, &out)
				}
			}
		})
	}
}

func TestLedgerFindsWhatIsMissingDuplicatedOrAltered(t *testing.T) {
	book := newLedger(load{fanOut: 2}.withDefaults(2))
	body := func(event int) []byte {
		return bytes.Replace(book.sent.text, []byte(idMark), book.appendID(nil, event), 1)
	}
	book.record(0, body(0))
	book.record(1, body(0))
	book.record(1, body(0))
	book.record(2, body(1))
	book.record(0, body(2))
	for _, at := range []int{0, book.sent.idAt, len(book.sent.text) - 1} {
		changed := body(1)
		changed[at] ^= 1
		book.record(0, changed)
	}
	const want = "of 4 deliveries, 2 are missing, 1 duplicated and 5 altered or misrouted"
	if _, err := book.result(0); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
