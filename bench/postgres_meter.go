package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	serverCPU     metric = "PostgreSQL CPU µs/event"
	bufferUse     metric = "buffers/event"
	walEach       metric = "WAL KiB/event"
	diskEach      metric = "disk KiB/event"
	statementTime metric = "ms/transaction"
	queueSize     metric = "queue MiB"
	queueIndexes  metric = "its indexes MiB"
	deadRows      metric = "dead rows"
	vacuums       metric = "vacuums"
	checkpoints   metric = "checkpoints"
)

// reading is PostgreSQL's counters at one moment. CPU, WAL and checkpoints are the whole server's.
type reading struct {
	cpu                                       time.Duration // zero unless the server runs on this Linux machine
	buffers, wal, disk, activeMillis, commits float64
	queue, queueIndexes, dead, vacuums        float64
	checkpoint                                time.Time
}

func readCounters(ctx context.Context, db *sql.DB) (r reading, err error) {
	var backend int
	err = db.QueryRowContext(ctx, `SELECT pg_backend_pid(), blks_hit + blks_read, pg_current_wal_insert_lsn() - '0/0',
			pg_database_size(datid), active_time, xact_commit, pg_table_size(relid), pg_indexes_size(relid), n_dead_tup,
			autovacuum_count, (pg_control_checkpoint()).checkpoint_time
		FROM pg_stat_database, pg_stat_user_tables WHERE datname = current_database() AND relname = 'queue'`).Scan(
		&backend, &r.buffers, &r.wal, &r.disk, &r.activeMillis, &r.commits, &r.queue, &r.queueIndexes, &r.dead, &r.vacuums, &r.checkpoint)
	r.cpu = postmasterCPU(backend)
	return r, err
}

// since gives what the events since an earlier reading have cost, and the state that they left.
func (r reading) since(before reading, events int) result {
	n := float64(max(1, events))
	got := result{
		bufferUse: (r.buffers - before.buffers) / n, walEach: (r.wal - before.wal) / n / 1024, diskEach: (r.disk - before.disk) / n / 1024,
		statementTime: (r.activeMillis - before.activeMillis) / max(1, r.commits-before.commits),
		queueSize:     r.queue / (1 << 20), queueIndexes: r.queueIndexes / (1 << 20), deadRows: r.dead,
		vacuums: r.vacuums - before.vacuums, checkpoints: 0,
	}
	if r.checkpoint.After(before.checkpoint) {
		got[checkpoints] = 1
	}
	if r.cpu > 0 {
		got[serverCPU] = float64((r.cpu - before.cpu).Microseconds()) / n
	}
	return got
}

// postmasterCPU adds up the time of a backend's parent and all its children, living or not.
func postmasterCPU(backend int) time.Duration {
	postmaster, _ := postgresProcess(fmt.Sprint(backend))
	_, total := postgresProcess(postmaster)
	children, err := os.ReadFile(fmt.Sprintf("/proc/%s/task/%[1]s/children", postmaster))
	if err != nil {
		return 0
	}
	for _, child := range strings.Fields(string(children)) {
		_, used := postgresProcess(child)
		total += used
	}
	return total
}

// postgresProcess gives a process's parent, and the CPU time of itself and its ended children, if it is PostgreSQL's.
func postgresProcess(pid string) (parent string, used time.Duration) {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	_, rest, ok := bytes.Cut(stat, []byte(" (postgres) "))
	if !ok {
		return "", 0
	}
	fields := strings.Fields(string(rest))
	for _, field := range fields[11:15] {
		var ticks time.Duration
		_, _ = fmt.Sscan(field, &ticks) // the kernel writes only numbers here
		used += ticks * 10 * time.Millisecond
	}
	return fields[1], used
}
