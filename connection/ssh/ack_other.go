//go:build !linux

package ssh

import "net"

func acknowledge(net.Conn) {}
