// Package stomp_test runs the STOMP client against real brokers, and measures it beside go-stomp.
package stomp_test

import (
	"testing"
)

// afterAll stops the brokers, when the build has them.
var afterAll = func() {}

func TestMain(m *testing.M) {
	defer afterAll()
	m.Run()
}
