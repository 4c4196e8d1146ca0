package sshconfig

import (
	"fmt"
	"net"
	"net/url"
	"strings"
)

// A Hop is one bastion of a ProxyJump list. What it leaves zero comes from the files.
type Hop struct {
	User, Host string
	Port       int
}

// Jump returns the last hop of ProxyJump, and the list of those before it.
func (c *Config) Jump() (last Hop, earlier string, _ error) {
	hops, err := c.ShellText(c.Get("proxyjump"))
	if err != nil {
		return Hop{}, "", err
	}
	comma := strings.LastIndexByte(hops, ',')
	last, ok := parseHop(hops[comma+1:])
	if !ok {
		return Hop{}, "", fmt.Errorf("ProxyJump %s is not a list of [user@]host[:port]", hops)
	}
	return last, hops[:max(comma, 0)], nil
}

// lastHop returns the last hop as it is written, or nothing.
func (c *Config) lastHop() Hop {
	if !c.Names("proxyjump") {
		return Hop{}
	}
	hops := c.Get("proxyjump")
	last, _ := parseHop(hops[strings.LastIndexByte(hops, ',')+1:])
	return last
}

func parseHop(text string) (hop Hop, ok bool) {
	if strings.HasPrefix(text, "ssh://") {
		uri, err := url.Parse(text)
		if err != nil {
			return Hop{}, false
		}
		text = uri.User.Username() + "@" + uri.Host
	}
	at := strings.LastIndexByte(text, '@')
	hop.User = text[:max(at, 0)]
	host, port, err := net.SplitHostPort(text[at+1:])
	if err != nil {
		hop.Host = strings.Trim(text[at+1:], "[]")
		return hop, hop.Host != ""
	}
	hop.Host = host
	hop.Port = parsePort(port)
	return hop, host != "" && (port == "" || hop.Port != 0)
}
