package console

import (
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
)

func TestAConsumersPaceIsItsOwnAndStartsAfresh(t *testing.T) {
	var p pace
	ann, now := manage.ConsumerCaller("shop", "ann"), time.Now()
	for range actionsPerMinute {
		if err := p.take(ann, now); err != nil {
			t.Fatal(err)
		}
	}
	if p.take(ann, now.Add(time.Minute-1)) == nil {
		t.Error("one action too many was taken")
	}
	if p.take(manage.ConsumerCaller("shop", "bob"), now) != nil || p.take(manage.ConsumerCaller("bank", "ann"), now) != nil {
		t.Error("another consumer was held up")
	}
	if err := p.take(ann, now.Add(time.Minute)); err != nil {
		t.Errorf("a minute later: %v", err)
	}
}
