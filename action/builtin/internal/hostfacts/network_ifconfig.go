package hostfacts

import (
	"cmp"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// readIfconfig reads the form that the BSDs, macOS and Linux's net-tools share.
func (ls links) readIfconfig(lines []string) {
	var l *link
	for _, line := range lines {
		words := strings.Fields(line)
		switch {
		case len(words) < 2:
		case strings.HasPrefix(words[1], "flags="):
			flags := strings.FieldsFunc(words[1], func(r rune) bool { return strings.ContainsRune("<,>", r) })
			l = ls.named(strings.TrimSuffix(words[0], ":"))
			l.mtu = number(after(words, "mtu"))
			l.active = slices.Contains(flags, "RUNNING")
			l.promisc = slices.Contains(flags, "PROMISC")
			if slices.Contains(flags, "LOOPBACK") {
				l.kind = "loopback"
			}
		case l == nil:
		case words[0] == "ether" || words[0] == "lladdr" || words[0] == "address:":
			l.mac = words[1]
			l.kind = "ether"
		case words[0] == "inet" || words[0] == "inet6":
			if a, ok := ifconfigAddress(words); ok {
				l.addresses = append(l.addresses, a)
			}
		}
	}
}

func ifconfigAddress(words []string) (address, bool) {
	text, length, _ := strings.Cut(words[1], "/")
	length = cmp.Or(length, after(words, "prefixlen"), maskLength(after(words, "netmask")))
	prefix, err := netip.ParsePrefix(before(text, "%") + "/" + length)
	a := address{Prefix: prefix, broadcast: after(words, "broadcast"), scope: "global"}
	if prefix.Addr().IsLoopback() {
		a.scope = "host"
	} else if prefix.Addr().IsLinkLocalUnicast() {
		a.scope = "link"
	}
	return a, err == nil
}

// maskLength reads 0xffffff00 and 255.255.255.0.
func maskLength(mask string) string {
	ones := 0
	for part := range strings.SplitSeq(mask, ".") {
		n, _ := strconv.ParseUint(part, 0, 32)
		ones += bits.OnesCount64(n)
	}
	return strconv.Itoa(ones)
}

// netstatRoutes finds the first default route of each family in "netstat -rn".
func netstatRoutes(lines []string) (v4, v6 route) {
	column := -1
	for _, line := range lines {
		words := strings.Fields(line)
		switch at(words, 0) {
		case "Destination":
			column = slices.IndexFunc(words, func(title string) bool { return title == "Netif" || title == "Iface" || title == "Interface" })
		case "default", "0.0.0.0":
			r := route{gateway: before(at(words, 1), "%"), device: at(words, column)}
			if gateway, err := netip.ParseAddr(r.gateway); gateway.Is4() {
				v4 = cmp.Or(v4, r)
			} else if err == nil {
				v6 = cmp.Or(v6, r)
			}
		}
	}
	return v4, v6
}
