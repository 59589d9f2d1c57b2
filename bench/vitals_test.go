package main

import (
	"io"
	"strings"
	"testing"
)

func TestALeakFailsASoakAndWarmUpOrASpikeDoesNot(t *testing.T) {
	for _, leaking := range vitalColumns() {
		var samples []result
		for i := range 90 {
			sample := result{}
			for _, m := range vitalColumns() {
				if sample[m] = float64(min(10*i, 100)); i == 80 {
					sample[m] = 1000
				}
			}
			sample[leaking] += float64(3 * i)
			samples = append(samples, sample)
		}
		if _, err := judgeVitals(samples, io.Discard); err == nil || !strings.HasPrefix(err.Error(), string(leaking)+" climbed") || strings.Contains(err.Error(), "\n") {
			t.Errorf("a leak of %s gave: %v", leaking, err)
		}
	}
}
