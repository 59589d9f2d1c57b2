//go:build services

package stomp_test

import (
	"strings"
	"testing"

	gostomp "github.com/go-stomp/stomp/v3"

	"github.com/hooklab/hooklab/internal/testenv"
	"github.com/hooklab/hooklab/stomp"
)

func BenchmarkRabbitMQConfirmedSend256(b *testing.B) {
	broker := testenv.RabbitMQ(b)
	fresh := func() target {
		return target{strings.TrimPrefix(broker.URL, "stomp://"), broker.Login, broker.Passcode, newQueue()}
	}
	compare(b,
		func(b *testing.B, size int) { fresh().sendOurs(256, (*stomp.Conn).Send)(b, size) },
		func(b *testing.B, size int) { fresh().sendTheirs(256, gostomp.SendOpt.Receipt)(b, size) })
}
