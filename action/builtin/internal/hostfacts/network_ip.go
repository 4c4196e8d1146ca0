package hostfacts

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// linuxLinks reads sysfs and what ip printed.
func (h *host) linuxLinks() links {
	all := links{}
	for file := range h.files {
		if rest, ok := strings.CutPrefix(file, "/sys/class/net/"); ok && strings.HasSuffix(rest, "/mtu") {
			h.readSysfs(all.named(before(rest, "/")))
		}
	}
	for _, line := range h.Lines("links") {
		if words := strings.Fields(line); len(words) > 2 {
			l := all.named(before(strings.TrimSuffix(words[1], ":"), "@"))
			l.mtu = number(after(words, "mtu"))
			l.active = strings.Contains(words[2], "LOWER_UP")
			l.promisc = strings.Contains(words[2], "PROMISC")
			for _, kind := range []string{"ether", "loopback"} {
				if mac := after(words, "link/"+kind); mac != "" {
					l.kind = kind
					l.mac = mac
				}
			}
		}
	}
	for _, line := range h.Lines("addresses") {
		words := strings.Fields(before(line, `\`))
		if a, ok := ipAddress(words); ok {
			l := all.named(before(words[1], "@"))
			l.addresses = append(l.addresses, a)
		}
	}
	return all
}

func (h *host) readSysfs(l *link) {
	const promiscuous = 0x100
	dir := "/sys/class/net/" + l.name + "/"
	flags, _ := strconv.ParseInt(h.file(dir+"flags"), 0, 64)
	l.mac = h.file(dir + "address")
	l.mtu = number(h.file(dir + "mtu"))
	l.active = h.file(dir+"operstate") != "down"
	l.promisc = flags&promiscuous != 0
	kinds := map[string]string{"1": "ether", "32": "infiniband", "512": "ppp", "772": "loopback", "65534": "tunnel"}
	l.kind = cmp.Or(kinds[h.file(dir+"type")], "unknown")
	if speed := h.file(dir + "speed"); speed != "" {
		l.more["speed"] = number(speed)
	}
	if h.exists(dir + "bridge") {
		l.kind = "bridge"
		l.more["interfaces"] = h.below(dir + "brif/")
	} else if h.exists(dir + "bonding") {
		l.kind = "bonding"
	}
}

// ipAddress reads a line of "ip -o addr".
func ipAddress(words []string) (address, bool) {
	text := at(words, 3)
	if _, bits, ok := strings.Cut(after(words, "peer"), "/"); ok {
		text += "/" + bits
	}
	prefix, err := netip.ParsePrefix(text)
	return address{prefix, after(words, "brd"), after(words, "scope"), at(words, len(words)-1)}, err == nil
}

// ipRoute picks the default route with the lowest metric. BusyBox lists other routes too.
func ipRoute(lines []string) (best route) {
	lowest := int64(math.MaxInt64)
	for i, line := range lines {
		words := strings.Fields(line)
		if next := strings.Fields(at(lines, i+1)); at(next, 0) == "nexthop" {
			words = append(words, next...)
		}
		if metric := number(after(words, "metric")); at(words, 0) == "default" && metric < lowest {
			best = route{after(words, "via"), after(words, "dev"), after(words, "src")}
			lowest = metric
		}
	}
	return best
}

func localRoutes(lines []string) []string {
	found := []string{}
	for _, line := range lines {
		if words := strings.Fields(line); at(words, 0) == "local" && !slices.Contains(found, at(words, 1)) {
			found = append(found, at(words, 1))
		}
	}
	return found
}
