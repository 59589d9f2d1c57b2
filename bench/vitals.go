package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

const (
	residentMemory metric = "MiB"
	goroutines     metric = "goroutines"
	descriptors    metric = "descriptors"
	logSize        metric = "WAL MiB"

	// A vital has climbed when it is past climbRatio times what it was, plus its slack.
	climbRatio = 1.1
)

var vitalSlack = result{residentMemory: 12, goroutines: 40, descriptors: 30, logSize: 16}

func vitalColumns() []metric { return []metric{residentMemory, goroutines, descriptors, logSize} }

// vitals samples a gateway. Memory and descriptors need Linux, and the WAL is SQLite's.
func (p *process) vitals(ctx context.Context, db database) (result, error) {
	got := result{}
	p.noteMemory(got, residentMemory, "VmRSS")
	if open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.cmd.Process.Pid)); err == nil {
		got[descriptors] = float64(len(open))
	}
	if log, err := os.Stat(db.address + "-wal"); err == nil {
		got[logSize] = float64(log.Size()) / (1 << 20)
	}
	page, err := askAsAdmin(ctx, http.MethodGet, "http://"+p.address+"/metrics", "")
	if err != nil {
		return got, err
	}
	var count float64
	_, rest, _ := strings.Cut(string(page), "\ngo_goroutines ")
	if _, err := fmt.Sscan(rest, &count); err != nil {
		return got, fmt.Errorf("go_goroutines in /metrics: %w", err)
	}
	got[goroutines] = count
	return got, nil
}

// judgeVitals gives the medians of the last third of the samples, and fails if one is above that of the middle third. The first is warm-up.
func judgeVitals(samples []result, progress io.Writer) (late result, err error) {
	median := func(samples []result, m metric) float64 {
		values := make([]float64, len(samples))
		for i, s := range samples {
			values[i] = s[m]
		}
		return quantile(values, .5)
	}
	late = result{}
	third := len(samples) / 3
	if third == 0 {
		return late, errors.New("there are too few samples: raise -for")
	}
	for _, m := range vitalColumns() {
		if _, measured := samples[0][m]; !measured {
			continue
		}
		before, after := median(samples[third:2*third], m), median(samples[2*third:], m)
		late[m] = after
		fmt.Fprintf(progress, "soak: %s went from %s to %s\n", m, number(before), number(after))
		if after > before*climbRatio+vitalSlack[m] {
			err = errors.Join(err, fmt.Errorf("%s climbed from %s to %s", m, number(before), number(after)))
		}
	}
	return late, err
}
