package metrics

import (
	"os"
	"runtime"
	runtimemetrics "runtime/metrics"
	"strconv"
	"strings"
	"time"
)

var started = time.Now()

// writeProcess uses the names that Prometheus's clients do, so that ready-made dashboards work.
func writeProcess(p *page, version string) {
	p.gauge("hooklab_build_info", "Always 1.").sample(1, "version", version, "goversion", runtime.Version())
	heap := []runtimemetrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	runtimemetrics.Read(heap)
	p.gauge("go_memstats_heap_alloc_bytes", "Bytes of allocated heap objects.").sample(float64(heap[0].Value.Uint64()))
	p.gauge("go_goroutines", "Goroutines that exist.").sample(float64(runtime.NumGoroutine()))
	p.gauge("process_start_time_seconds", "When the process started.").sample(float64(started.Unix()))
	writeLinuxProcess(p)
}

// The places in /proc/self/stat, counted from after the program's name, and its unit of time.
const (
	userTimeField, systemTimeField, residentField = 11, 12, 21

	ticksPerSecond = 100
)

func writeLinuxProcess(p *page) {
	stat, _ := os.ReadFile("/proc/self/stat")
	fields := strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])
	if len(fields) <= residentField {
		return
	}
	field := func(i int) float64 {
		value, _ := strconv.ParseFloat(fields[i], 64)
		return value
	}
	p.counter("process_cpu_seconds_total", "User and system CPU time.").sample((field(userTimeField) + field(systemTimeField)) / ticksPerSecond)
	p.gauge("process_resident_memory_bytes", "Resident memory.").sample(field(residentField) * float64(os.Getpagesize()))
	if files, err := os.ReadDir("/proc/self/fd"); err == nil {
		p.gauge("process_open_fds", "Open files and connections.").sample(float64(len(files)))
	}
}
