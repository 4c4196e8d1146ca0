package jinja

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/template/jinja/ipaddr"
	"github.com/drover/drover/internal/value"
)

func addressFilters() table {
	ofVersion := func(version int) *builtin {
		return def("query?", func(c *call) any { return filterAddresses(c, version) })
	}
	return table{
		"ipaddr": def("query? version?", func(c *call) any { return filterAddresses(c, c.int("version", 0)) }),
		"ipv4":   ofVersion(4),
		"ipv6":   ofVersion(6),
		"ipwrap": onValue(func(v any) any {
			if isSequence(v) {
				return newList(mapSlice(items(v), wrapAddress))
			}
			if normal := queryAddress(v, "", 0); is[string](normal) {
				return wrapAddress(normal)
			}
			return v
		}),

		"ipmath": def("amount", func(c *call) any {
			return must(must(ipaddr.ParseWritten(str(c.self))).Plus(c.wholeNumber("amount")))
		}),
		"ipsubnet": onAddress("query? index?", subnet),
		"nthhost": onAddress("query?", func(c *call, ip ipaddr.IP) any {
			index, ok := parseWholeNumber(c.arg("query"))
			if !ok {
				return false
			}
			return must(ip.NthHost(index))
		}),
		"next_nth_usable": onAddress("offset", func(c *call, ip ipaddr.IP) any { return ip.UsableAfter(c.wholeNumber("offset")) }),
		"previous_nth_usable": onAddress("offset", func(c *call, ip ipaddr.IP) any {
			return ip.UsableAfter(new(big.Int).Neg(c.wholeNumber("offset")))
		}),
		"network_in_network": onAddress("test", func(c *call, ip ipaddr.IP) any { return holds(ip.Holds, c.arg("test")) }),
		"network_in_usable":  onAddress("test", func(c *call, ip ipaddr.IP) any { return holds(ip.HoldsUsable, c.arg("test")) }),
		"reduce_on_network": def("network", func(c *call) any {
			network, ok := ipaddr.Parse(str(c.arg("network")), 0)
			inside := keeping(addressList(c.self), func(v any) bool { return ok && holds(network.Holds, v) })
			return newList(mapSlice(inside, func(v any) any { return str(v) }))
		}),
		"cidr_merge":   def("action?", mergeNetworks),
		"usable_range": def("", allAddresses),
		"slaac": onAddress("query?", func(c *call, ip ipaddr.IP) any {
			hardware, ok := ipaddr.ParseHardware(str(c.arg("query")))
			if !ok {
				return false
			}
			return must(ip.SLAAC(hardware))
		}),
		"ip4_hex":  def("delimiter?", func(c *call) any { return must(ipaddr.Hex(str(c.self), c.string("delimiter", ""))) }),
		"ipv6form": def("format", func(c *call) any { return must(ipaddr.Reform(str(c.self), str(c.arg("format")))) }),
		"hwaddr":   def("query?", queryHardware),
		"macaddr":  def("query?", queryHardware),
	}
}

// addressTests are named in full, since Ansible has no short names for them.
func addressTests() table {
	tests := table{
		"in_network":     def("network", func(c *call) any { return isSubnet(c.self, c.arg("network")) }),
		"subnet_of":      def("network_b", func(c *call) any { return isSubnet(c.self, c.arg("network_b")) }),
		"supernet_of":    def("network_b", func(c *call) any { return isSubnet(c.arg("network_b"), c.self) }),
		"in_any_network": def("networks", func(c *call) any { return networksAround(c) > 0 }),
		"in_one_network": def("networks", func(c *call) any { return networksAround(c) == 1 }),
		"mac":            onValue(func(v any) bool { return ipaddr.IsMAC(asString(v)) }),
	}
	for name, isOfClass := range ipaddr.Classes() {
		tests[name] = onText(isOfClass)
	}
	inFull := table{}
	for name, test := range named(testKind, tests) {
		inFull["ansible.utils."+name] = test
	}
	return inFull
}

func isSubnet(inner, outer any) bool {
	small, innerOK := ipaddr.ParseStrict(str(inner))
	large, outerOK := ipaddr.ParseStrict(str(outer))
	return innerOK && outerOK && large.Holds(small)
}

// networksAround counts those of the argument networks that hold the subject.
func networksAround(c *call) int {
	networks := items(c.arg("networks"))
	c.spend(len(networks))
	return len(keeping(networks, func(network any) bool { return isSubnet(c.self, network) }))
}

// onAddress declares a filter that gives false for a subject which is no address or network.
func onAddress(signature string, run func(*call, ipaddr.IP) any) *builtin {
	return def(signature, func(c *call) any {
		ip, ok := ipaddr.Parse(str(c.self), 0)
		if !ok {
			return false
		}
		return run(c, ip)
	})
}

func holds(outer func(ipaddr.IP) bool, inner any) bool {
	ip, ok := ipaddr.Parse(str(inner), 0)
	return ok && outer(ip)
}

// parseWholeNumber reads an integer, which may be given as text, or as a float with no fraction.
func parseWholeNumber(v any) (*big.Int, bool) {
	const longest = 64 // No address is a number of more than 39 digits.
	text := strings.TrimSuffix(strings.TrimSpace(str(v)), ".0")
	if len(text) > longest {
		return nil, false
	}
	return new(big.Int).SetString(text, 10)
}

func (c *call) wholeNumber(name string) *big.Int {
	n, ok := parseWholeNumber(c.arg(name))
	if !ok {
		failf("%s must be an integer, not %s", name, Repr(c.arg(name)))
	}
	return n
}

func subnet(c *call, ip ipaddr.IP) any {
	query := str(c.argOr("query", ""))
	if query == "" {
		return ip.Masked().String()
	}
	bits, err := strconv.ParseUint(query, 10, 31)
	if err != nil {
		return must(ip.RankIn(must(ipaddr.ParseWritten(query))))
	}
	var index *big.Int
	if c.arg("index") != nil {
		index = c.wholeNumber("index")
	}
	return must(ip.Subnet(int(bits), index))
}

// addressList returns the members of a list, or those of text with commas.
func addressList(v any) []any {
	if isSequence(v) {
		return items(v)
	}
	return mapSlice(strings.Split(str(v), ","), func(s string) any { return s })
}

func mergeNetworks(c *call) any {
	action := c.option("action", "merge", "span")
	networks := mapSlice(addressList(c.self), func(v any) ipaddr.IP { return must(ipaddr.ParseWritten(str(v))) })
	switch {
	case action == "merge":
		return newList(mapSlice(ipaddr.Merge(networks), func(s string) any { return s }))
	case len(networks) == 0:
		return nil
	}
	return must(ipaddr.Span(networks))
}

func allAddresses(c *call) any {
	// A list of this size is past a template's limit on memory already.
	const mostHostBits = 30
	const addressSize = 3*slotSize + 40
	network, ok := ipaddr.ParseStrict(str(c.self))
	if !ok {
		failf("%s is not an IP network", Repr(c.self))
	}
	count := 1 << min(network.Addr().BitLen()-network.Bits(), mostHostBits)
	c.reserve(times(count, addressSize))
	c.spend(count)
	addresses := make([]any, 0, count)
	for a := network.Addr(); network.Contains(a); a = a.Next() {
		addresses = append(addresses, a.String())
	}
	return newDict(value.NewDict("usable_ips", newList(addresses), "number_of_ips", count))
}

func queryHardware(c *call) any {
	answer := must(ipaddr.QueryHardware(str(c.self), str(c.argOr("query", ""))))
	if n, ok := answer.(*big.Int); ok {
		return shrink(n)
	}
	return answer
}

func filterAddresses(c *call, version int) any {
	ask := func(v any) any { return queryAddress(v, str(c.argOr("query", "")), version) }
	if isSequence(c.self) {
		return newList(keeping(mapSlice(items(c.self), ask), truthy))
	}
	return ask(c.self)
}

func queryAddress(v any, query string, version int) any {
	if !truthy(v) || !is[string](v) && !isInteger(v) {
		return false
	}
	ip, ok := ipaddr.Parse(str(v), version)
	if !ok {
		return false
	}
	answer := must(ip.Query(query))
	if n, ok := answer.(*big.Int); ok {
		return shrink(n)
	}
	return answer
}

func wrapAddress(v any) any {
	wrapped := queryAddress(v, "wrap", 0)
	return choose(truthy(wrapped), wrapped, v)
}
