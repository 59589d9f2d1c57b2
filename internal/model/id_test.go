package model

import (
	"testing"
	"time"
)

func TestIDsRiseAndKeepTheirSlotAndTime(t *testing.T) {
	ahead := FirstIDAt(time.Now().Add(time.Hour))
	for _, after := range []ID{0, ahead} {
		ids, last := new(IDs), after
		ids.Move(5, after)
		for range 10_000 {
			id := ids.Next()
			if id <= last || id%NodeSlots != 5 || id.Text("") <= last.Text("") {
				t.Fatalf("%d came after %d", id, last)
			}
			last = id
		}
	}
	if age := time.Since(new(IDs).Next().Time()); age < 0 || age > time.Minute {
		t.Errorf("a new id is %v old", age)
	}
}

func TestIDTextHasOneSpelling(t *testing.T) {
	id := new(IDs).Next()
	text := id.Text(EventPrefix)
	if got, ok := ParseID(EventPrefix, text); !ok || got != id {
		t.Errorf("%s gave %d", text, got)
	}
	delivery := DeliveryID{id, 12345}
	if got, ok := ParseDeliveryID(delivery.String()); !ok || got != delivery {
		t.Errorf("%s gave %v", delivery, got)
	}
	for _, bad := range []string{"", "evt_", text[4:], text + "0", text[:len(text)-1], text + "\n", delivery.String()} {
		if _, ok := ParseID(EventPrefix, bad); ok {
			t.Errorf("%q was taken", bad)
		}
	}
}
