// Package stomp_test measures the STOMP client beside go-stomp, and checks that the two understand each other.
package stomp_test
