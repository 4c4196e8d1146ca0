package sshconfig

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Direct reports whether the host is reached without a proxy.
func (c *Config) Direct() bool { return !c.Names("proxycommand") && !c.Names("proxyjump") }

// LookupName returns the name to resolve for a direct connection. A canonical
// one ends in a dot, so that the resolver's search list cannot lead elsewhere.
func (c *Config) LookupName() string {
	if c.canonical {
		return c.HostName() + "."
	}
	return c.HostName()
}

// canonicalName returns the host's name in its one spelling, as CanonicalizeHostname and its kin rewrite it.
func (c *Config) canonicalName(ctx context.Context) (string, error) {
	name := c.HostName()
	if address, ok := parseLooseIPv4(name); ok && c.Network("ip") != "ip6" {
		return address.String(), nil
	}
	if address, err := netip.ParseAddr(name); err == nil && (address.Is4() || c.Network("ip") != "ip4") {
		return address.String(), nil
	}
	if strings.Contains(name, ":") {
		return name, nil // No host is called that, but a proxy may make something of it.
	}
	name = strings.ToLower(name)
	if mode := c.Word("canonicalizehostname"); mode != "always" && (mode != "yes" || !c.Direct()) {
		return name, nil
	}
	candidates, eligible := c.candidates(name)
	for _, candidate := range candidates {
		if c.resolves(ctx, candidate+".") {
			c.canonical = true
			return c.followAlias(ctx, candidate, candidate+"."), nil
		}
	}
	if eligible && c.Word("canonicalizefallbacklocal") == "no" {
		return "", fmt.Errorf("%s is in none of CanonicalDomains, and CanonicalizeFallbackLocal is off", name)
	}
	return c.followAlias(ctx, name, name), ctx.Err()
}

var looseNumber = regexp.MustCompile(`^(\d+|0[xX][[:xdigit:]]+)$`)

// parseLooseIPv4 reads an address as the C library does: a number may be octal or
// hexadecimal, and the last one fills the bytes that are left, as in 10.1 or 192.168.001.005.
func parseLooseIPv4(text string) (netip.Addr, bool) {
	parts := strings.SplitN(text, ".", 4)
	var address uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		n, err := strconv.ParseUint(part, 0, bits)
		if err != nil || !looseNumber.MatchString(part) {
			return netip.Addr{}, false
		}
		address = address<<bits | n
	}
	return netip.AddrFromSlice(binary.BigEndian.AppendUint32(nil, uint32(address)))
}

// candidates returns the full names that name may stand for. It is not eligible if it has too many dots.
func (c *Config) candidates(name string) (full []string, eligible bool) {
	if bare, anchored := strings.CutSuffix(name, "."); anchored {
		return []string{bare}, true
	}
	if strings.Count(name, ".") > c.Int("canonicalizemaxdots", 1) {
		return nil, false
	}
	if c.Names("canonicaldomains") {
		for _, domain := range c.All("canonicaldomains") {
			full = append(full, name+"."+strings.ToLower(strings.TrimSuffix(domain, ".")))
		}
	}
	return full, true
}

func (c *Config) resolves(ctx context.Context, name string) bool {
	_, err := net.DefaultResolver.LookupIP(ctx, c.Network("ip"), name)
	return err == nil
}

// followAlias returns what name is a CNAME for, if CanonicalizePermittedCNAMEs allows that, and otherwise name.
func (c *Config) followAlias(ctx context.Context, name, lookup string) string {
	if !c.Names("canonicalizepermittedcnames") {
		return name
	}
	target, err := net.DefaultResolver.LookupCNAME(ctx, lookup)
	if err != nil {
		return name
	}
	target = strings.ToLower(strings.TrimSuffix(target, "."))
	permitted := slices.ContainsFunc(c.All("canonicalizepermittedcnames"), func(rule string) bool {
		from, to, _ := strings.Cut(strings.ToLower(rule), ":")
		return rule == "*" || MatchList(from, name) && MatchList(to, target)
	})
	if !permitted {
		return name
	}
	return target
}
