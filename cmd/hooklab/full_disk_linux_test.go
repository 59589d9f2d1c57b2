package main_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

// A limit on the size of its files makes the kernel cut the process's writes short as a full disk does, and needs no root.
func TestAFullDiskRefusesEventsLosesNoneAndRecovers(t *testing.T) {
	t.Parallel()
	receiver := gatewaytest.NewReceiver(t, nil)
	db, config := storetest.SQLite.New(t), gatewaytest.OneEndpoint(receiver.URL)
	p := gatewaytest.StartProcess(t, db, config)
	p.Manage(http.MethodPost, "endpoints/out/pause", "").Expect(http.StatusOK)
	var roomy unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &roomy); err != nil {
		t.Fatal(err)
	}
	setSpace := func(bytes uint64) {
		if err := unix.Prlimit(p.Pid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: roomy.Max}, nil); err != nil {
			t.Fatal(err)
		}
	}
	acknowledged := map[string]bool{}
	publishNext := func() gatewaytest.Response {
		key := fmt.Sprint(len(acknowledged))
		body := `["` + key + `","` + strings.Repeat("x", 20_000) + `"]`
		answer := p.Publish("order.paid", body, "Idempotency-Key", key)
		if answer.Status == http.StatusAccepted {
			acknowledged[body] = true
		}
		return answer
	}
	fill := func(space uint64) {
		setSpace(space)
		for publishNext().Status == http.StatusAccepted && len(acknowledged) < 500 {
		}
		if publishNext().Refused(http.StatusServiceUnavailable, "storage_unavailable").Header.Get("Retry-After") == "" {
			t.Error("the refusal has no Retry-After")
		}
	}

	fill(1 << 20)
	p.Manage(http.MethodGet, "events", "").Expect(http.StatusOK)
	setSpace(roomy.Cur)
	publishNext().Expect(http.StatusAccepted)
	p.Do(http.MethodGet, "/readyz", "").Expect(http.StatusOK)

	fill(2 << 20)
	p.Kill()
	g := gatewaytest.Start(t, db, config)
	g.Manage(http.MethodPost, "endpoints/out/resume", "").Expect(http.StatusOK)
	for range g.AwaitDeliveries(model.Delivered, len(acknowledged)) {
		delete(acknowledged, receiver.Next().Body)
	}
	if len(acknowledged) > 0 {
		t.Errorf("%d acknowledged events did not arrive", len(acknowledged))
	}
}
