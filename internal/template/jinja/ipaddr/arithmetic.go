package ipaddr

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"
)

// ParseWritten is [Parse] for an address that is written as one, and not as a number.
func ParseWritten(s string) (IP, error) {
	host, _, _ := strings.Cut(s, "/")
	ip, ok := Parse(s, 0)
	if !ok || !strings.ContainsAny(host, ".:") {
		return IP{}, fmt.Errorf("%q is not an IP address or network", s)
	}
	return ip, nil
}

// Plus returns the address n after ip's, whatever network that is in.
func (ip IP) Plus(n *big.Int) (string, error) {
	sum := add(ip.Addr(), n)
	if !sum.IsValid() {
		return "", fmt.Errorf("%s plus %d is not an IPv%d address", ip.Addr(), n, ip.version())
	}
	return sum.String(), nil
}

// at returns the position that index has among count things. A negative one counts from the end.
func at(index, count *big.Int) (position *big.Int, ok bool) {
	if index.Sign() < 0 {
		index = new(big.Int).Add(index, count)
	}
	return index, index.Sign() >= 0 && index.Cmp(count) < 0
}

// NthHost returns an address of ip's network by its index, or false past its end.
func (ip IP) NthHost(index *big.Int) (any, error) {
	position, ok := at(index, ip.size())
	switch {
	case ok:
		return add(ip.network(), position).String(), nil
	case index.Sign() < 0:
		return nil, fmt.Errorf("%s has no address at index %d", ip.Masked(), index)
	}
	return false, nil
}

// UsableAfter returns the address n after ip's, or nil unless a host of its network can have that.
func (ip IP) UsableAfter(n *big.Int) any {
	first, last := ip.usable()
	a := add(ip.Addr(), n)
	return when(ip.hostBits() > 0 && !a.Less(first) && !last.Less(a), a.String())
}

// Subnet answers ipsubnet for a prefix length. Of a network it gives the subnet at index or, if that is
// nil, their number as text. Of a lone address it gives the network of that length, or a narrower one at index.
// The answer is false if there is no such network.
func (ip IP) Subnet(bits int, index *big.Int) (any, error) {
	width := ip.Addr().BitLen()
	switch {
	case bits > width:
		return false, nil
	case ip.hostBits() == 0:
		return ip.supernet(bits, index)
	case bits < ip.Bits() && index == nil:
		return nil, fmt.Errorf("a /%d is larger than %s", bits, ip.Masked())
	case bits < ip.Bits():
		// As in Ansible, index 0 gives the network's own start, with the shorter prefix.
		return orFalse(index.Sign() == 0, netip.PrefixFrom(ip.network(), bits).String()), nil
	}
	count := new(big.Int).Lsh(big.NewInt(1), uint(bits-ip.Bits()))
	if index == nil {
		return count.String(), nil
	}
	position, ok := at(index, count)
	if !ok {
		return false, nil
	}
	start := add(ip.network(), new(big.Int).Lsh(position, uint(width-bits)))
	return netip.PrefixFrom(start, bits).String(), nil
}

// supernet is Subnet for a lone address.
func (ip IP) supernet(bits int, index *big.Int) (any, error) {
	position, ok := at(cmp.Or(index, new(big.Int)), big.NewInt(int64(ip.Bits()-bits)))
	switch {
	case ok:
		return netip.PrefixFrom(ip.Addr(), bits+int(position.Int64())).Masked().String(), nil
	case position.Sign() >= 0:
		return nil, fmt.Errorf("no /%d is larger than %s", new(big.Int).Add(position, big.NewInt(int64(bits))), ip)
	}
	return false, nil
}

// RankIn returns which of outer's subnets of its own size ip's network is, counted from 1, as text.
func (ip IP) RankIn(outer IP) (string, error) {
	if !outer.Holds(ip) {
		return "", fmt.Errorf("%s is not in the subnet %s", ip, outer.Masked())
	}
	rank := new(big.Int).Sub(number(ip.network()), number(outer.network()))
	rank.Rsh(rank, uint(ip.hostBits()))
	return rank.Add(rank, big.NewInt(1)).String(), nil
}

// Holds reports whether all of inner's network lies in ip's.
func (ip IP) Holds(inner IP) bool { return ip.Contains(inner.Addr()) && ip.Bits() <= inner.Bits() }

// HoldsUsable reports whether a host of ip's network can have each address of inner's.
func (ip IP) HoldsUsable(inner IP) bool {
	first, last := ip.usable()
	return ip.Holds(inner) && !inner.network().Less(first) && !last.Less(inner.last())
}

// Merge returns the fewest networks that cover just the given ones, in order.
// One that stands alone is left as it was given.
func Merge(ips []IP) []string {
	sorted := slices.SortedStableFunc(slices.Values(ips), func(a, b IP) int {
		return cmp.Or(a.network().Compare(b.network()), a.Bits()-b.Bits())
	})
	var merged []IP
	for i, ip := range sorted {
		// A neighbour makes it part of a range, even if the two form no larger network.
		touches := len(merged) > 0 && merged[len(merged)-1].reaches(ip) || i+1 < len(sorted) && ip.reaches(sorted[i+1])
		if touches {
			ip.Prefix = ip.Masked()
		}
		if n := len(merged); n > 0 && merged[n-1].Holds(ip) {
			continue
		}
		for len(merged) > 0 && merged[len(merged)-1].isHalfWith(ip) {
			ip.Prefix = netip.PrefixFrom(ip.Addr(), ip.Bits()-1).Masked()
			merged = merged[:len(merged)-1]
		}
		merged = append(merged, ip)
	}
	texts := make([]string, len(merged))
	for i, ip := range merged {
		texts[i] = ip.String()
	}
	return texts
}

// reaches reports whether next, which starts no earlier, starts in ip's network or right after it.
func (ip IP) reaches(next IP) bool {
	return ip.Contains(next.network()) || ip.last().Next() == next.network()
}

// isHalfWith reports whether ip and other, which differ, make up a network together.
func (ip IP) isHalfWith(other IP) bool {
	return ip.Bits() == other.Bits() && netip.PrefixFrom(ip.Addr(), ip.Bits()-1).Contains(other.Addr())
}

// Span returns the smallest network that holds all of ips, of which there must be some. A single one is left as it was given.
func Span(ips []IP) (string, error) {
	span := ips[0]
	for _, ip := range ips[1:] {
		if ip.version() != span.version() {
			return "", errors.New("no network spans both IPv4 and IPv6")
		}
		for !span.Holds(ip) {
			span.Prefix = netip.PrefixFrom(span.Addr(), span.Bits()-1)
		}
		span.Prefix = span.Masked()
	}
	return span.String(), nil
}

// SLAAC returns the address that an interface gives itself in ip's network, or false unless that is of IPv6.
func (ip IP) SLAAC(hardware Hardware) (any, error) {
	if ip.version() != 6 {
		return false, nil
	}
	id := slices.Clone(hardware)
	if len(id) == 6 {
		id = slices.Insert(id, 3, 0xff, 0xfe)
	}
	id[0] ^= 2 // RFC 4291 inverts the universal bit.
	return IP{Prefix: ip.Masked()}.Plus(new(big.Int).SetBytes(id))
}

// Reform writes an address in a format of ipv6form.
func Reform(address, format string) (string, error) {
	a, err := netip.ParseAddr(address)
	switch {
	case err != nil:
		return "", fmt.Errorf("%q is not an IP address", address)
	case format == "compress", format == "expand" && a.Is4():
		return a.String(), nil
	case format == "expand" && a.Is4In6():
		return "0000:0000:0000:0000:0000:ffff:" + a.Unmap().String(), nil
	case format == "expand":
		return a.StringExpanded(), nil
	case format == "x509" && a.Is6():
		return grouped(a.AsSlice(), 2, "%x", ":"), nil
	}
	return "", fmt.Errorf("%s cannot be written in the format %q: use expand, compress or, for IPv6, x509", a, format)
}

// Hex writes an IPv4 address as four pairs of hexadecimal digits.
func Hex(address, delimiter string) (string, error) {
	a, err := netip.ParseAddr(address)
	if err != nil || !a.Is4() {
		return "", fmt.Errorf("%q is not an IPv4 address", address)
	}
	return grouped(a.AsSlice(), 1, "%02x", delimiter), nil
}

// grouped prints each run of size bytes as a number.
func grouped(data []byte, size int, format, separator string) string {
	var groups []string
	for group := range slices.Chunk(data, size) {
		groups = append(groups, fmt.Sprintf(format, new(big.Int).SetBytes(group)))
	}
	return strings.Join(groups, separator)
}
