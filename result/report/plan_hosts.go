package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// fewHosts is how many hosts are always named one by one.
const fewHosts = 3

// compareHosts puts web9 before web10.
func compareHosts(a, b string) int {
	for a != "" && b != "" {
		n := max(len(a)-len(strings.TrimLeft(a, "0123456789")), 1)
		m := max(len(b)-len(strings.TrimLeft(b, "0123456789")), 1)
		if order := cmp.Or(cmp.Compare(n, m), strings.Compare(a[:n], b[:m])); order != 0 {
			return order
		}
		a = a[n:]
		b = b[m:]
	}
	return cmp.Compare(len(a), len(b))
}

func sortedHosts(hosts []string) []string {
	return slices.Compact(slices.SortedFunc(slices.Values(hosts), compareHosts))
}

// hostsAmong names some of a play's hosts in the shortest way. Both lists are sorted.
func hostsAmong(hosts, all []string) string {
	if len(hosts) <= fewHosts {
		return hostList(hosts)
	}
	named := countedHosts(hosts)
	if len(hosts) < len(all)/2 {
		return named
	}
	others := slices.DeleteFunc(slices.Clone(all), func(host string) bool {
		_, found := slices.BinarySearchFunc(hosts, host, compareHosts)
		return found
	})
	if len(hosts)+len(others) != len(all) {
		return named // Not all of them are the play's.
	}
	if len(others) == 0 {
		return fmt.Sprintf("all %d hosts", len(all))
	}
	if but := fmt.Sprintf("all but %s (%d hosts)", hostList(others), len(hosts)); len(but) < len(named) {
		return but
	}
	return named
}

// countedHosts is hostList, with their number if there are more than a few.
func countedHosts(hosts []string) string {
	if len(hosts) <= fewHosts {
		return hostList(hosts)
	}
	return fmt.Sprintf("%s (%d hosts)", hostList(hosts), len(hosts))
}

// hostList names every one of the sorted hosts, with ranges such as web[01-20, 22].
func hostList(hosts []string) string {
	shortest := strings.Join(hosts, ", ")
	if len(hosts) > fewHosts {
		// The number that counts is not always the last, as in web7.dc1.
		for fromEnd := range 4 {
			if list := withRanges(hosts, fromEnd); len(list) < len(shortest) {
				shortest = list
			}
		}
	}
	return line(shortest)
}

var digits = regexp.MustCompile(`[0-9]{1,9}`)

// withRanges joins the hosts that differ only in one number, which has fromEnd others after it.
func withRanges(hosts []string, fromEnd int) string {
	type family struct {
		before, after string
		numbered      bool
	}
	var order []family
	numbers := map[family][]string{}
	for _, host := range hosts {
		f := family{before: host}
		var number string
		if found := digits.FindAllStringIndex(host, -1); len(found) > 0 {
			at := found[max(len(found)-1-fromEnd, 0)]
			f = family{host[:at[0]], host[at[1]:], true}
			number = host[at[0]:at[1]]
		}
		if numbers[f] == nil {
			order = append(order, f)
		}
		numbers[f] = append(numbers[f], number)
	}
	parts := make([]string, len(order))
	for i, f := range order {
		parts[i] = f.before + ranges(numbers[f]) + f.after
	}
	return strings.Join(parts, ", ")
}

// ranges returns a lone number as it is, and several in brackets.
func ranges(numbers []string) string {
	if len(numbers) == 1 {
		return numbers[0]
	}
	var parts []string
	for len(numbers) > 0 {
		first, _ := strconv.Atoi(numbers[0]) // It is at most nine digits.
		n := 1
		for n < len(numbers) && numbers[n] == fmt.Sprintf("%0*d", len(numbers[0]), first+n) {
			n++
		}
		part := numbers[0]
		if n > 1 {
			part += "-" + numbers[n-1]
		}
		parts = append(parts, part)
		numbers = numbers[n:]
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
