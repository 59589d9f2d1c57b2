package stomp_test

import (
	"context"
	"errors"
	"log"

	"github.com/hooklab/hooklab/stomp"
)

func ExampleConn_Send() {
	ctx := context.Background()
	conn, err := stomp.Dial(ctx, "stomp://127.0.0.1:61613", stomp.Options{Login: "guest", Passcode: "guest"})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	switch err := conn.Send(ctx, stomp.Outgoing{Destination: "/queue/jobs", Body: []byte("hello")}); {
	case err == nil:
		log.Print("the broker has it")
	case errors.Is(err, stomp.ErrOutcomeUnknown):
		log.Print("sending it again may duplicate it: ", err)
	default:
		log.Print("the broker does not have it: ", err)
	}
}

func ExampleConn_Subscribe() {
	ctx := context.Background()
	conn, err := stomp.Dial(ctx, "stomp://127.0.0.1:61613", stomp.Options{Login: "guest", Passcode: "guest"})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	sub, err := conn.Subscribe(ctx, "/queue/jobs", stomp.SubscribeOptions{})
	if err != nil {
		log.Print(err)
		return
	}
	for m, err := range sub.Messages(ctx) {
		if err == nil {
			log.Printf("%s", m.Body)
			err = m.Ack(ctx)
		}
		if err != nil {
			log.Print(err)
			return
		}
	}
}
