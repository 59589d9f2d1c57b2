package bridge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/stomp"
	"github.com/hooklab/hooklab/stomp/frame"
)

const (
	// answerTimeout is how long a broker has to accept a connection, and then a subscription.
	answerTimeout = 15 * time.Second
	// sourceBytes bounds a source's messages in memory, whatever its prefetch: once those unread, and once those being stored.
	sourceBytes = 8 << 20
	// maxHeaderBytes bounds the headers of one message, which are stored with its event.
	maxHeaderBytes = 256 << 10
)

// consumer turns the messages of a source's queue into events.
type consumer struct {
	*SourceOptions
	source *catalog.Source
	route  route
	link   *link
}

// impasse is a message that cannot be taken.
type impasse struct{ error }

// run returns when ctx ends.
func (c *consumer) run(ctx context.Context) {
	for wait := backoff(0); ; {
		began := time.Now()
		err := c.consume(ctx)
		if ctx.Err() != nil {
			return
		}
		if stuck, ok := errors.AsType[impasse](err); ok {
			// Asking again would count as deliveries, and a broker may drop a message after so many.
			c.link.report(model.LinkStopped, stuck.error)
			<-ctx.Done()
			return
		}
		if c.link.report(model.LinkDown, c.route.explain(err)); time.Since(began) > longestBackoff {
			wait = 0
		}
		if !sleep(ctx, wait.next()) {
			return
		}
	}
}

// consume takes messages for as long as one connection lasts.
func (c *consumer) consume(ctx context.Context) error {
	conn, err := c.route.dial(ctx, stomp.Options{
		Dial: c.Dial, DialTimeout: answerTimeout, Versions: []stomp.Version{stomp.V11, stomp.V12}, // 1.0 has no client-individual
		Limits: stomp.Limits{MaxBody: int(c.source.BodyLimit), SkipLarge: true},
	})
	if err != nil {
		return err
	}
	defer conn.Close()
	subscribing, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	sub, err := conn.Subscribe(subscribing, c.route.Destination, stomp.SubscribeOptions{
		Ack: stomp.AckClientIndividual, Prefetch: c.route.Prefetch, Buffer: c.route.Prefetch, BufferBytes: sourceBytes, Backpressure: true,
	})
	if err != nil {
		return err
	}
	c.link.report(model.LinkConnected, nil)

	w := newWindow(ctx, c, conn)
	for err == nil {
		var m *stomp.Message
		if m, err = sub.Receive(w.open); err == nil {
			err = c.checkSize(m)
		}
		if err == nil {
			w.take(m)
		}
	}
	w.close()
	if errors.Is(err, frame.ErrLineTooLong) || errors.Is(err, frame.ErrTooManyHeaders) {
		return c.refuse(headersTooLarge())
	}
	return err
}

func (c *consumer) checkSize(m *stomp.Message) error {
	switch {
	case m.TooLarge:
		return c.refuse(problem.New(http.StatusRequestEntityTooLarge, "body_too_large",
			fmt.Sprintf("the next message is over the source's limit of %d bytes, and stays in the queue", c.source.BodyLimit),
			"Raise the source's body_limit. Or take the message off the queue, and then pause and resume the source."))
	case m.Size()-len(m.Body) > maxHeaderBytes:
		return c.refuse(headersTooLarge())
	}
	return nil
}

func headersTooLarge() error {
	return problem.New(http.StatusRequestHeaderFieldsTooLarge, "headers_too_large",
		"a message has more or longer headers than the gateway takes, and stays in the queue",
		"Take it off the queue, and then pause and resume the source.")
}

func (c *consumer) refuse(err error) error {
	return impasse{c.Intake.Refuse(intake.Refusal{Source: c.source}, err)}
}

// headerOf gives a message's headers as HTTP has them, less those of this one delivery and those that HTTP could not carry.
func headerOf(m *stomp.Message) http.Header {
	header := make(http.Header, len(m.Header))
	for _, f := range m.Header {
		name := http.CanonicalHeaderKey(f.Name)
		switch {
		case f.Name == "ack" || f.Name == "subscription" || f.Name == "receipt" || header[name] != nil:
		// Intake refuses a bad type by name, which is better than taking the message for one that has none.
		case f.Name == "type" || httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(f.Value):
			header[name] = []string{f.Value}
		}
	}
	return header
}
