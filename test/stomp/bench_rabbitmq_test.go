//go:build services

package stomp_test

import (
	"context"
	"strings"
	"testing"
	"time"

	gostomp "github.com/go-stomp/stomp/v3"

	"github.com/hooklab/hooklab/internal/testenv"
	"github.com/hooklab/hooklab/stomp"
)

// freshQueue is emptied afterwards, which shows that b.N messages arrived, and spares the next run this backlog.
func freshQueue(b *testing.B, broker *testenv.Broker) target {
	t := target{strings.TrimPrefix(broker.URL, "stomp://"), broker.Login, broker.Passcode, newQueue()}
	b.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		conn, err := stomp.Dial(ctx, broker.URL, broker.Options())
		check(b, err)
		defer conn.Close()
		sub, err := conn.Subscribe(ctx, t.queue, stomp.SubscribeOptions{Ack: stomp.AckAuto, Backpressure: true})
		check(b, err)
		for range b.N {
			_, err := sub.Receive(ctx)
			check(b, err)
		}
	})
	return t
}

func BenchmarkRabbitMQConfirmedSend256(b *testing.B) {
	broker := testenv.RabbitMQ(b)
	compare(b,
		func(b *testing.B, size int) { freshQueue(b, broker).sendOurs(256, (*stomp.Conn).Send)(b, size) },
		func(b *testing.B, size int) { freshQueue(b, broker).sendTheirs(256, gostomp.SendOpt.Receipt)(b, size) })
}
