//go:build !unix

package shell

import "syscall"

func newSessionAttr() *syscall.SysProcAttr { return nil }
