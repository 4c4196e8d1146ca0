// Package ipaddr answers the queries of the ipaddr family of filters.
package ipaddr

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// An IP is an address and the length of its network's prefix.
type IP struct {
	netip.Prefix
	hasPrefix bool   // the text gave one
	given     string // what a query that only selects gives back
}

// Parse reads an address, or a number that stands for one, with or without
// a prefix length or a netmask. version is 4, 6, or 0 for either.
func Parse(s string, version int) (IP, bool) {
	host, mask, hasPrefix := strings.Cut(s, "/")
	addr, err := netip.ParseAddr(host)
	isNumber := err != nil
	if isNumber {
		addr = parseNumber(host, version)
	}
	bits := addr.BitLen()
	if hasPrefix {
		bits = prefixLength(mask, bits)
	}
	ip := IP{netip.PrefixFrom(addr, bits), hasPrefix, s}
	if isNumber {
		ip.given = ip.String()
	}
	return ip, ip.IsValid() && addr.Zone() == "" && (version == 0 || version == ip.version())
}

func parseNumber(s string, version int) netip.Addr {
	if len(s) > 39 || strings.Trim(s, "0123456789") != "" {
		return netip.Addr{}
	}
	n, ok := new(big.Int).SetString(s, 10)
	switch {
	case !ok:
		return netip.Addr{}
	case version != 6 && n.BitLen() <= 32:
		return fromNumber(n, 32)
	}
	return fromNumber(n, 128)
}

// prefixLength reads a length, a netmask or a hostmask, and is -1 for anything else.
func prefixLength(s string, width int) int {
	if n, err := strconv.ParseUint(s, 10, 8); err == nil {
		return int(n)
	}
	mask, err := netip.ParseAddr(s)
	for _, kind := range []func(IP) netip.Addr{IP.netmask, IP.hostmask} {
		for bits := 0; err == nil && mask.BitLen() == width && bits <= width; bits++ {
			if kind(IP{Prefix: netip.PrefixFrom(mask, bits)}) == mask {
				return bits
			}
		}
	}
	return -1
}

func number(a netip.Addr) *big.Int { return new(big.Int).SetBytes(a.AsSlice()) }

// fromNumber returns the zero Addr if n does not fit.
func fromNumber(n *big.Int, width int) (a netip.Addr) {
	if n.Sign() >= 0 && n.BitLen() <= width {
		a, _ = netip.AddrFromSlice(n.FillBytes(make([]byte, width/8)))
	}
	return a
}

func add(a netip.Addr, n *big.Int) netip.Addr {
	return fromNumber(new(big.Int).Add(number(a), n), a.BitLen())
}

func (ip IP) version() int {
	if ip.Addr().Is4() {
		return 4
	}
	return 6
}

func (ip IP) hostBits() int       { return ip.Addr().BitLen() - ip.Bits() }
func (ip IP) size() *big.Int      { return new(big.Int).Lsh(big.NewInt(1), uint(ip.hostBits())) }
func (ip IP) network() netip.Addr { return ip.Masked().Addr() }
func (ip IP) last() netip.Addr    { return add(ip.network(), number(ip.hostmask())) }

func (ip IP) hostmask() netip.Addr {
	return fromNumber(new(big.Int).Sub(ip.size(), big.NewInt(1)), ip.Addr().BitLen())
}

func (ip IP) netmask() netip.Addr {
	mask := ip.hostmask().AsSlice()
	for i := range mask {
		mask[i] ^= 0xff
	}
	a, _ := netip.AddrFromSlice(mask)
	return a
}

// usable returns the range of the network's hosts.
func (ip IP) usable() (first, last netip.Addr) {
	if ip.hostBits() <= 1 {
		return ip.network(), ip.last()
	}
	return ip.network().Next(), ip.last().Prev()
}

// isHost reports whether the address can be a host's, rather than only name its network.
func (ip IP) isHost() bool { return ip.hostBits() <= 1 || ip.Addr() != ip.network() }

func (ip IP) text() string {
	if ip.hasPrefix {
		return ip.String()
	}
	return ip.Addr().String()
}

// when returns answer if it applies, and otherwise nil.
func when(applies bool, answer any) any {
	if applies {
		return answer
	}
	return nil
}

// orFalse is when for the queries whose refusal is false.
func orFalse(applies bool, answer any) any { return cmp.Or(when(applies, answer), any(false)) }

// Query answers a question such as "netmask", an index into the network, or
// whether a network holds ip. The answer is a string, an int, a *big.Int, or
// nil or false if the question does not apply.
func (ip IP) Query(q string) (any, error) {
	switch {
	case q == "peer" && ip.hostBits() != 1 && (ip.hostBits() != 2 || !ip.isHost() || ip.Addr() == ip.last()):
		return nil, errors.New("not a point-to-point network")
	case !ip.hasPrefix && q != "size_usable" && strings.HasSuffix(q, "_usable"):
		return nil, errors.New("not a network address")
	}
	for _, family := range []func(string) (any, bool){ip.part, ip.neighbour, ip.kind, ip.conversion} {
		if answer, known := family(q); known {
			return answer, nil
		}
	}
	if index, ok := new(big.Int).SetString(q, 10); ok {
		return ip.nth(index), nil
	}
	if other, ok := Parse(q, 0); ok {
		return when(other.Contains(ip.Addr()) && other.Bits() <= ip.Bits(), ip.given), nil
	}
	return nil, fmt.Errorf("unknown filter type: %s", q)
}

func (ip IP) nth(index *big.Int) any {
	if ip.hostBits() == 0 {
		return ip.text()
	}
	if index.Sign() < 0 {
		index.Add(index, ip.size())
	}
	a := add(ip.network(), index)
	if !ip.Contains(a) {
		return false
	}
	return netip.PrefixFrom(a, ip.Bits()).String()
}

func (ip IP) part(q string) (any, bool) {
	addr, network, netmask := ip.Addr().String(), ip.network().String(), ip.netmask().String()
	switch q {
	case "":
		return ip.text(), true
	case "address", "ip":
		return when(ip.isHost() || ip.version() == 6, addr), true
	case "host":
		return when(ip.isHost(), ip.String()), true
	case "ip/prefix":
		return when(ip.isHost() && ip.hostBits() > 0, ip.String()), true
	case "address/prefix", "host/prefix", "hostnet", "gateway", "gw", "router":
		return orFalse(ip.hostBits() <= 1 || addr != network && ip.Addr() != ip.last(), ip.String()), true
	case "ip_netmask":
		return when(ip.isHost() && ip.hostBits() > 0, addr+" "+netmask), true
	case "cidr":
		return ip.String(), true
	case "net":
		return when(ip.hostBits() > 0 && addr == network, ip.String()), true
	case "subnet", "network/prefix":
		return ip.Masked().String(), true
	case "network", "network_id":
		return network, true
	case "network_netmask":
		return network + " " + netmask, true
	case "network_wildcard":
		return network + " " + ip.hostmask().String(), true
	case "netmask":
		return netmask, true
	case "hostmask", "wildcard":
		return ip.hostmask().String(), true
	case "broadcast":
		return when(ip.hostBits() > 1, ip.last().String()), true
	case "prefix":
		return ip.Bits(), true
	case "size":
		return ip.size(), true
	case "version":
		return ip.version(), true
	}
	return nil, false
}

func (ip IP) neighbour(q string) (any, bool) {
	first, last := ip.usable()
	usable := func(a netip.Addr) any { return when(ip.hostBits() > 0 && !a.Less(first) && !last.Less(a), a.String()) }
	switch q {
	case "first_usable":
		return usable(first), true
	case "last_usable":
		return usable(last), true
	case "next_usable":
		return usable(ip.Addr().Next()), true
	case "previous_usable":
		return usable(ip.Addr().Prev()), true
	case "range_usable":
		return when(ip.hostBits() > 0, first.String()+"-"+last.String()), true
	case "size_usable":
		if ip.hostBits() == 0 {
			return 0, true
		}
		return new(big.Int).Sub(number(last), new(big.Int).Sub(number(first), big.NewInt(1))), true
	case "peer":
		other := new(big.Int).Xor(number(ip.Addr()), number(ip.hostmask()))
		return usable(fromNumber(other, first.BitLen())), true
	}
	return nil, false
}

func (ip IP) kind(q string) (any, bool) {
	a := ip.Addr()
	switch q {
	case "bool":
		return true, true
	case "type":
		if ip.hostBits() > 0 && a == ip.network() {
			return "network", true
		}
		return "address", true
	case "public":
		return when(!isPrivate(a) && !a.IsMulticast() && prefixLength(a.String(), a.BitLen()) < 0, ip.given), true
	case "private":
		return when(isPrivate(a), ip.given), true
	case "unicast":
		return when(!a.IsMulticast(), ip.given), true
	case "multicast":
		return when(a.IsMulticast(), ip.given), true
	case "loopback", "lo":
		return when(a.IsLoopback(), ip.given), true
	case "link-local":
		return when(a.IsLinkLocalUnicast(), ip.given), true
	}
	return nil, false
}

// isPrivate reports whether IANA lists a as not reachable from the whole internet.
func isPrivate(a netip.Addr) bool {
	if within(a, "192.0.0.9/32", "192.0.0.10/32", "2001:1::1/128", "2001:1::2/128", "2001:3::/32", "2001:4:112::/48", "2001:20::/27") {
		return false
	}
	return a.IsPrivate() || a.IsLoopback() || a.IsLinkLocalUnicast() || a.IsUnspecified() || a.Is4In6() ||
		within(a, "0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24",
			"203.0.113.0/24", "240.0.0.0/4", "64:ff9b:1::/48", "100::/64", "2001::/23", "2001:db8::/32")
}

func within(a netip.Addr, networks ...string) bool {
	return slices.ContainsFunc(networks, func(network string) bool { return netip.MustParsePrefix(network).Contains(a) })
}

func (ip IP) conversion(q string) (any, bool) {
	a, b := ip.Addr(), ip.Addr().As16()
	switch q {
	case "int":
		if ip.hasPrefix {
			return fmt.Sprintf("%d/%d", number(a), ip.Bits()), true
		}
		return number(a), true
	case "wrap":
		if a.Is4() {
			return ip.given, true
		}
		return "[" + a.String() + "]" + strings.TrimPrefix(ip.text(), a.String()), true
	case "revdns":
		return reverseName(a), true
	case "ipv4", "v4":
		if a.Is4() {
			return ip.given, true
		}
		embeds := (a.Is4In6() || number(a).BitLen() <= 32) && ip.Bits() >= 96
		return orFalse(embeds, netip.PrefixFrom(netip.AddrFrom4([4]byte(b[12:])), ip.Bits()-96).String()), true
	case "ipv6", "v6":
		if a.Is6() {
			return ip.given, true
		}
		return netip.PrefixFrom(netip.AddrFrom16(b), ip.Bits()+96).String(), true
	case "6to4":
		if a.Is6() {
			return orFalse(b[0] == 0x20 && b[1] == 2, ip.given), true
		}
		return orFalse((ip.hostBits() == 0 || a != ip.network()) && !a.IsMulticast(), fmt.Sprintf("2002:%x:%x::1/48", b[12:14], b[14:])), true
	}
	return nil, false
}

func reverseName(a netip.Addr) string {
	name := "ip6.arpa."
	if a.Is4() {
		name = "in-addr.arpa."
	}
	for _, b := range a.AsSlice() {
		if a.Is4() {
			name = fmt.Sprintf("%d.%s", b, name)
		} else {
			name = fmt.Sprintf("%x.%x.%s", b&15, b>>4, name)
		}
	}
	return name
}
