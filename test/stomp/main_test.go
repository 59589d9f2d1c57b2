// Package stomp_test runs the STOMP client, its commands and the gateway against real brokers, and measures them beside go-stomp.
package stomp_test

import (
	"os"
	"testing"
)

// afterAll stops the brokers, when the build has them.
var afterAll = func() {}

func TestMain(m *testing.M) {
	if os.Getenv(peerVariable) != "" {
		servePeer()
		return
	}
	defer afterAll()
	m.Run()
}
