//go:build unix

package admit

import "syscall"

func maxOpenFiles() int64 {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // if it fails, the usual value stands
	return int64(min(limit.Cur, 1<<20))
}
