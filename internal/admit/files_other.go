//go:build !unix

package admit

func maxOpenFiles() int64 { return 1 << 20 }
