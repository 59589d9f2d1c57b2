package session_test

import (
	"fmt"
	"log"
	"time"

	"github.com/hooklab/hooklab/stomp/session"
)

// The caller moves the bytes and tells the time. Here it also plays the broker.
func Example() {
	now := time.Now()
	s, err := session.New(session.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", s.Output(now, session.Batch{}).Data)
	if _, err := s.Receive(now, []byte("CONNECTED\nversion:1.2\n\n\x00")); err != nil {
		log.Fatal(err)
	}

	receipt, err := s.Send(&session.Outgoing{Destination: "/queue/a", Body: []byte("hi")}, session.Request{Confirm: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", s.Output(now, session.Batch{}).Data)
	events, err := s.Receive(now, []byte("RECEIPT\nreceipt-id:1\n\n\x00"))
	fmt.Println(events[0].Kind == session.Confirmed, events[0].Receipt == receipt, err)
	// Output:
	// "CONNECT\naccept-version:1.0,1.1,1.2\nhost:/\nheart-beat:0,0\n\n\x00"
	// "SEND\ndestination:/queue/a\npersistent:true\nreceipt:1\ncontent-length:2\n\nhi\x00"
	// true true <nil>
}
