package ipaddr

import (
	"net/netip"
	"strings"
)

// The tests of ansible.utils read and class addresses as Python's own library does, and not as the filters do.

// ParseStrict reads a network whose host bits are all zero, or a lone address. It drops a zone.
func ParseStrict(s string) (IP, bool) {
	host, mask, hasPrefix := strings.Cut(s, "/")
	a, err := netip.ParseAddr(host)
	if err != nil || strings.Contains(a.Zone(), "%") || a.Is6() && strings.Contains(mask, ":") {
		return IP{}, false
	}
	bits := a.BitLen()
	if hasPrefix {
		bits = prefixLength(mask, bits)
	}
	ip := IP{netip.PrefixFrom(a, bits), hasPrefix, s}
	return ip, ip.IsValid() && ip.Addr() == ip.network()
}

// Classes returns the tests that take only the text of an address or network, by name.
func Classes() map[string]func(string) bool {
	network := func(is func(netip.Addr) bool) func(string) bool {
		return func(s string) bool {
			ip, ok := ParseStrict(s)
			return ok && is(ip.Addr())
		}
	}
	address := func(is func(netip.Addr) bool) func(string) bool {
		return func(s string) bool { return !strings.Contains(s, "/") && network(is)(s) }
	}
	// An IPv4 address is of the same class when it is mapped into IPv6.
	class := func(is func(netip.Addr) bool) func(string) bool {
		return address(func(a netip.Addr) bool { return is(a.Unmap()) })
	}
	return map[string]func(string) bool{
		"ip": network(netip.Addr.IsValid), "ip_address": address(netip.Addr.IsValid),
		"ipv4": network(netip.Addr.Is4), "ipv4_address": address(netip.Addr.Is4),
		"ipv6": network(netip.Addr.Is6), "ipv6_address": address(netip.Addr.Is6),
		"ipv4_netmask":     address(isMask(IP.netmask)),
		"ipv4_hostmask":    address(isMask(IP.hostmask)),
		"ipv6_ipv4_mapped": address(netip.Addr.Is4In6),
		"ipv6_sixtofour":   address(func(a netip.Addr) bool { return within(a, "2002::/16") }),
		"ipv6_teredo":      address(func(a netip.Addr) bool { return within(a, "2001::/32") }),
		"loopback":         class(netip.Addr.IsLoopback),
		"multicast":        class(netip.Addr.IsMulticast),
		"unspecified":      class(netip.Addr.IsUnspecified),
		"reserved":         class(isReserved),
		"private":          class(func(a netip.Addr) bool { return !isGlobal(a) && !within(a, sharedSpace) }),
		"public":           class(isGlobal),
	}
}

// sharedSpace is for carriers' address translation, and neither private nor public.
const sharedSpace = "100.64.0.0/10"

func isGlobal(a netip.Addr) bool { return !isPrivate(a) && !within(a, "2002::/16", "3fff::/20") }

func isReserved(a netip.Addr) bool {
	if a.Is4() {
		return within(a, "240.0.0.0/4")
	}
	return !within(a, "2000::/3", "fc00::/7", "fe80::/9", "ff00::/8")
}

// isMask returns a test for an IPv4 mask of that kind. Like Ansible's, it takes none for a network larger than a /7.
func isMask(kind func(IP) netip.Addr) func(netip.Addr) bool {
	return func(a netip.Addr) bool {
		bits := prefixLength(a.String(), 32)
		return bits >= 7 && kind(IP{Prefix: netip.PrefixFrom(a, bits)}) == a
	}
}
