package hostfacts

import (
	"slices"
	"strings"
)

// fullName is the first name with a dot that the node's address has.
func (h *host) fullName() string {
	const found, notFound, killed = "0", "2", 128
	switch status, entry := h.Text("resolver"), strings.Fields(at(h.Lines("names"), 0)); {
	case status == found && len(entry) > 1:
		return mostQualified(entry[1:])
	case status == notFound:
		return h.node
	case number(status) > killed:
		h.warnings = append(h.warnings, "the resolver did not answer within gather_timeout, so fqdn comes from /etc/hosts or the node's name")
	}
	return nameInHosts(h.node, h.files["/etc/hosts"])
}

// nameInHosts does with the hosts file what a resolver would.
func nameInHosts(node string, hosts []string) string {
	var entries [][]string
	for _, line := range hosts {
		if words := strings.Fields(before(line, "#")); len(words) > 1 {
			entries = append(entries, words)
		}
	}
	own := slices.IndexFunc(entries, func(entry []string) bool {
		return slices.ContainsFunc(entry[1:], func(name string) bool { return strings.EqualFold(name, node) })
	})
	if own < 0 {
		return node
	}
	first := slices.IndexFunc(entries, func(entry []string) bool { return entry[0] == entries[own][0] })
	return mostQualified(entries[first][1:])
}

func mostQualified(names []string) string {
	return names[max(0, slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, ".") }))]
}
