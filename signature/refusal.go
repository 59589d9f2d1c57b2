package signature

import (
	"net/http"

	"github.com/hooklab/hooklab/problem"
)

// These errors go to an unauthenticated caller, so they say nothing that depends on the secret.

func missing(where string) error {
	return problem.New(http.StatusUnauthorized, CodeMissing, where+" is missing or empty",
		"Set the secret at the sender, and check that this is the right provider and that no proxy drops headers.")
}

func malformed(detail string) error {
	return problem.New(http.StatusUnauthorized, CodeMalformed, detail,
		"Pass on the signature and the values that go with it exactly as the sender wrote them.")
}

func mismatch(detail string) error {
	return problem.New(http.StatusUnauthorized, CodeMismatch, detail,
		"Use the same secret on both sides, and verify the body's bytes exactly as they were sent.")
}

func untimely(code, detail string) error {
	return problem.New(http.StatusUnauthorized, code, detail,
		"Check both clocks and the timestamp's unit, and sign each attempt when it is sent.")
}
