package hostfacts

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const (
	networkFiles = "/sys/class/net/*/address /sys/class/net/*/mtu /sys/class/net/*/operstate /sys/class/net/*/type " +
		"/sys/class/net/*/flags /sys/class/net/*/speed"
	networkPaths = "/sys/class/net/*/bridge /sys/class/net/*/brif/* /sys/class/net/*/bonding"
)

// A link is a network interface.
type link struct {
	name, mac, kind string
	mtu             int64
	active, promisc bool
	addresses       []address
	more            Facts
}

type address struct {
	netip.Prefix
	broadcast, scope, label string
}

// A route is a default route.
type route struct{ gateway, device, source string }

// links are a machine's interfaces by name.
type links map[string]*link

func (ls links) named(name string) *link {
	if ls[name] == nil {
		ls[name] = &link{name: name, kind: "unknown", more: Facts{}}
	}
	return ls[name]
}

func (h *host) network() {
	all := h.linuxLinks()
	route4 := ipRoute(h.Lines("route4"))
	route6 := ipRoute(h.Lines("route6"))
	if h.Has("ifconfig") {
		all.readIfconfig(h.Lines("ifconfig"))
		route4, route6 = netstatRoutes(h.Lines("netstat"))
	}
	names := slices.Sorted(maps.Keys(all))
	v4 := []string{}
	v6 := []string{}
	for _, name := range names {
		// An interface must not pass for another fact, whatever it is called.
		if fact := strings.NewReplacer("-", "_", ":", "_").Replace(name); h.facts[fact] == nil && fact != "local" {
			h.facts[fact] = all[name].facts()
		}
		for _, a := range all[name].addresses {
			if ip := a.Addr(); ip.Is4() && !ip.IsLoopback() {
				v4 = append(v4, ip.String())
			} else if !ip.IsLoopback() {
				v6 = append(v6, ip.String())
			}
		}
	}
	h.facts["interfaces"] = append([]string{}, names...)
	h.facts["all_ipv4_addresses"] = v4
	h.facts["all_ipv6_addresses"] = v6
	h.facts["default_ipv4"] = all.describe(route4, true)
	h.facts["default_ipv6"] = all.describe(route6, false)
	if h.Has("route4") {
		h.facts["locally_reachable_ips"] = Facts{"ipv4": localRoutes(h.Lines("route4")), "ipv6": localRoutes(h.Lines("route6"))}
	}
}

func (l *link) facts() Facts {
	facts := Facts{"device": l.name, "mtu": l.mtu, "active": l.active, "promisc": l.promisc, "type": l.kind}
	maps.Copy(facts, l.more)
	if l.mac != "" && l.kind != "loopback" {
		facts["macaddress"] = l.mac
	}
	for _, a := range l.addresses {
		key := "ipv6"
		if a.Addr().Is4() {
			key = "ipv4_secondaries"
		}
		if list, _ := facts[key].([]Facts); key == "ipv6" || facts["ipv4"] != nil {
			facts[key] = append(list, a.facts())
		} else {
			facts["ipv4"] = a.facts()
		}
	}
	return facts
}

func (a address) facts() Facts {
	facts := Facts{"address": a.Addr().String(), "prefix": strconv.Itoa(a.Bits())}
	if a.Addr().Is4() {
		facts["netmask"] = net.IP(net.CIDRMask(a.Bits(), 32)).String()
		facts["network"] = a.Masked().Addr().String()
		facts["broadcast"] = a.broadcast
	} else {
		facts["scope"] = a.scope
	}
	return facts
}

// describe gives default_ipv4 or default_ipv6.
func (ls links) describe(r route, v4 bool) Facts {
	l := ls[r.device]
	if l == nil {
		return Facts{}
	}
	facts := Facts{"interface": l.name, "macaddress": l.mac, "mtu": l.mtu, "type": l.kind}
	if r.gateway != "" {
		facts["gateway"] = r.gateway
	}
	own := slices.DeleteFunc(slices.Clone(l.addresses), func(a address) bool { return a.Addr().Is4() != v4 })
	if len(own) == 0 {
		return facts
	}
	source := slices.MinFunc(own, func(a, b address) int { return r.rank(a) - r.rank(b) })
	maps.Copy(facts, source.facts())
	if v4 {
		facts["alias"] = cmp.Or(source.label, l.name)
	}
	return facts
}

// rank is lowest for the address that the kernel would send from.
func (r route) rank(a address) int {
	gateway, _ := netip.ParseAddr(r.gateway)
	switch {
	case a.Addr().String() == r.source:
		return 0
	case a.Addr().IsLinkLocalUnicast():
		return 4
	case a.Addr().Is4() && a.Contains(gateway):
		return 1
	case a.Addr().Is6() && a.Addr().IsPrivate():
		return 3
	}
	return 2
}

func (h *host) dns() {
	facts := Facts{}
	add := func(key string, words []string) {
		list, _ := facts[key].([]string)
		facts[key] = append(list, words...)
	}
	options := Facts{}
	for _, line := range h.files["/etc/resolv.conf"] {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		switch words[0] {
		case "nameserver":
			add("nameservers", words[1:])
		case "sortlist":
			add("sortlist", words[1:])
		case "search":
			facts["search"] = words[1:]
		case "domain":
			facts["domain"] = words[1]
		case "options":
			for _, option := range words[1:] {
				name, value, valued := strings.Cut(option, ":")
				options[name] = true
				if valued {
					options[name] = value
				}
			}
			facts["options"] = options
		}
	}
	h.facts["dns"] = facts
}
