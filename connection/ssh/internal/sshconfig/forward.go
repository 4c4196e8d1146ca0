package sshconfig

import (
	"fmt"
	"net"
	"regexp"
	"strings"
)

// A Forward passes the connections that one side accepts to an address that the other side reaches.
type Forward struct {
	// Remote says that the server listens.
	Remote     bool
	Listen, To Endpoint
}

// An Endpoint is an address on the network "tcp" or "unix".
type Endpoint struct{ Network, Address string }

func isForward(name string) bool {
	return name == "localforward" || name == "remoteforward" || name == "dynamicforward"
}

// Forwards returns those that options and arguments ask for. The ones in files
// are left out: they are meant for the user's own sessions, whose ports they would take.
func (c *Config) Forwards() (forwards []Forward, _ error) {
	if c.Enabled("clearallforwardings") {
		return nil, nil
	}
	for _, s := range c.forwards {
		text := strings.Join(s.args, ":")
		parts := forwardForm.FindStringSubmatch(text)
		if s.name() == "dynamicforward" || parts == nil {
			return nil, Unsupportedf("ssh option %s %s is not supported: a forward needs a place to listen and one to lead to", s.keyword, text)
		}
		f, err := c.forward(s.name() == "remoteforward", parts[1:])
		if err != nil {
			return nil, fmt.Errorf("ssh option %s: %w", s.keyword, err)
		}
		forwards = append(forwards, f)
	}
	return forwards, nil
}

// forwardForm is [bind:]port or a socket, then host:port or a socket.
var forwardForm = regexp.MustCompile(`^(?:((?:\[[^\]]*\]|[^:/]*):)?(\d+)|([^:]*/[^:]*)):(?:((?:\[[^\]]*\]|[^:/]+):\d+)|([^:]*/[^:]*))$`)

func (c *Config) forward(remote bool, parts []string) (f Forward, err error) {
	bind, port, listenSocket, to, toSocket := parts[0], parts[1], parts[2], parts[3], parts[4]
	host := strings.Trim(strings.TrimSuffix(bind, ":"), "[]")
	switch {
	case bind == "" && (remote || !c.Enabled("gatewayports")):
		host = "localhost"
	case host == "*":
		host = ""
	}
	f.Remote = remote
	if f.Listen, err = c.endpoint(net.JoinHostPort(host, port), listenSocket); err != nil {
		return Forward{}, err
	}
	f.To, err = c.endpoint(to, toSocket)
	return f, err
}

func (c *Config) endpoint(address, socket string) (Endpoint, error) {
	if socket == "" {
		return Endpoint{"tcp", address}, nil
	}
	path, err := c.expand(socket, nil)
	return Endpoint{"unix", path}, err
}
