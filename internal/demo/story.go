package demo

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"time"
)

// storyBeats is when the story starts again, for whoever came late.
const storyBeats = 600

type story struct {
	*Demo
	ctx context.Context
	out io.Writer
}

type scene struct {
	beat int
	// line is said once the scene has been played, and look is the console's page that shows it.
	line, look string
	play       func(*story) error
}

var scenes = []scene{
	{4, "Someone forged a Stripe webhook. It was refused, and nothing was stored.", "sources/stripe", func(s *story) error {
		return s.hook(http.StatusUnauthorized, "stripe", "whsec_a-guess", invoicePaid())
	}},
	{8, "Stripe sent one event twice. The duplicate was acknowledged and dropped.", "overview", func(s *story) error {
		twice := invoicePaid()
		if err := s.stripe(twice); err != nil {
			return err
		}
		return s.stripe(twice)
	}},
	{12, "Billing fails once with a 500. The retry, two seconds on, succeeds.", "endpoints/billing", func(s *story) error {
		s.receivers.failNext("/billing", http.StatusInternalServerError)
		return s.stripe(invoicePaid())
	}},
	{18, "The warehouse is down. Three failures open its circuit, and its orders wait.", "endpoints/warehouse", func(s *story) (err error) {
		s.receivers.warehouseDown.Store(true)
		for i := 0; i < 3 && err == nil; i++ {
			err = s.publish("", orderPaid())
		}
		return err
	}},
	{26, "The CRM refuses a customer with a 400. That is a dead letter: recover it.", "dead-letters", func(s *story) error {
		s.receivers.failNext("/crm", http.StatusBadRequest)
		return s.stripe(customerCreated())
	}},
	{32, "Acme's own endpoint refuses an order. Acme can retry it in the portal.", "endpoints/acme-erp", func(s *story) error {
		s.receivers.failNext("/acme", http.StatusUnprocessableEntity)
		return s.publish(Consumer, orderShipped())
	}},
	{240, "The warehouse is back. A probe will close the circuit, and the backlog will drain.", "endpoints/warehouse", func(s *story) error {
		s.receivers.warehouseDown.Store(false)
		return nil
	}},
}

func (s *story) tell() {
	ticker := time.NewTicker(s.options.Beat)
	defer ticker.Stop()
	for beat := 0; ; beat++ {
		// Traffic comes in waves, of about seven minutes at the usual beat.
		for range int(1.6 + .9*math.Sin(float64(beat)/130) + rand.Float64()) {
			s.report(s.everyday())
		}
		for _, scene := range scenes {
			if scene.beat == beat%storyBeats && s.report(scene.play(s)) {
				fmt.Fprintf(s.out, "%s  %s\n          %s/console/default/%s\n", time.Now().Format(time.TimeOnly), scene.line, s.LocalURL(), scene.look)
			}
		}
		select {
		case <-ticker.C:
		case <-s.ctx.Done():
			return
		}
	}
}

// report says whether all went as planned. A visitor who pauses a source is one reason why not.
func (s *story) report(err error) bool {
	if err != nil && s.ctx.Err() == nil {
		fmt.Fprintf(s.out, "%s  %v\n", time.Now().Format(time.TimeOnly), err)
	}
	return err == nil
}

// everyday sends the traffic between scenes.
func (s *story) everyday() error {
	switch n := rand.N(20); {
	case n < 6:
		return s.stripe(invoicePaid())
	case n < 8:
		return s.stripe(customerCreated())
	case n < 12:
		return s.hook(http.StatusOK, "github", s.secrets["GITHUB_SECRET"], push())
	case n < 15:
		return s.publish("", orderPaid())
	case n < 18:
		return s.publish(Consumer, orderPaid())
	}
	return s.publish(Consumer, orderShipped())
}
