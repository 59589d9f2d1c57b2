//go:build !unix

package testenv

import (
	"errors"
	"syscall"
)

type account struct{}

func unprivileged() (account, error) {
	return account{}, errors.New("throwaway servers need Linux or macOS")
}

func (account) give(string) error { return nil }

func (account) attributes() *syscall.SysProcAttr { return nil }
