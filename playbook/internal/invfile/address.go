package invfile

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxRangeHosts = 1_000_000
	letters       = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var (
	bracketedPort = regexp.MustCompile(`^\[(.+)\]:(\d+)$`)
	plainPort     = regexp.MustCompile(`^((?:\[[^\]]*\]|[^:\[\]])+):(\d+)$`)
	hostRange     = regexp.MustCompile(`\[([^\[\]]*:[^\[\]]*)\]`)

	errTooManyHosts = fmt.Errorf("a host range makes more than %d hosts", maxRangeHosts)
)

// cutPort splits host:22 and [::1]:22. The port is 0 if there is none.
func cutPort(entry string) (host string, port int) {
	m := bracketedPort.FindStringSubmatch(entry)
	// Brackets may also hold a range of hosts, as in [a:c]x[1:3]:22.
	if m == nil || !isAddress(m[1]) {
		m = plainPort.FindStringSubmatch(entry)
	}
	if m == nil {
		return entry, 0
	}
	port, _ = strconv.Atoi(m[2])
	return m[1], port
}

func isAddress(s string) bool {
	s = hostRange.ReplaceAllString(s, "0")
	_, err := netip.ParseAddr(s)
	return err == nil || !strings.ContainsAny(s, ":[]")
}

// expand returns the names that a pattern with ranges, such as db[01:10:2], stands for.
func expand(pattern string) ([]string, error) {
	if pattern == "" {
		return nil, errors.New("a host's name is empty")
	}
	names := []string{""}
	done := 0 // how much of pattern is in names
	for _, at := range hostRange.FindAllStringSubmatchIndex(pattern, -1) {
		before := pattern[done:at[0]]
		steps, err := rangeSteps(pattern[at[2]:at[3]])
		if err != nil {
			return nil, err
		}
		// Ranges multiply, so the product is checked before it is made.
		if len(steps) > maxRangeHosts/max(len(names), 1) {
			return nil, errTooManyHosts
		}
		var longer []string
		for _, name := range names {
			for _, step := range steps {
				longer = append(longer, name+before+step)
			}
		}
		names = longer
		done = at[1]
	}
	for i := range names {
		names[i] += pattern[done:]
	}
	return names, nil
}

func rangeSteps(spec string) ([]string, error) {
	begin, rest, _ := strings.Cut(spec, ":")
	end, strideText, _ := strings.Cut(rest, ":")
	stride, err := strconv.Atoi(cmp.Or(strideText, "1"))
	if err != nil || stride < 1 {
		return nil, errors.New("a host range must be [begin:end] or [begin:end:step], with a positive step")
	}
	first, last, format, err := rangeBounds(cmp.Or(begin, "0"), end)
	switch {
	case err != nil:
		return nil, err
	case first > last:
		return nil, errors.New("a host range must have begin <= end")
	case (last-first)/stride >= maxRangeHosts:
		return nil, errTooManyHosts
	}
	steps := make([]string, (last-first)/stride+1)
	for i := range steps {
		steps[i] = format(first + i*stride)
	}
	return steps, nil
}

// rangeBounds returns a range's ends as numbers, and how a number in it is written.
func rangeBounds(begin, end string) (first, last int, format func(int) string, err error) {
	first = strings.Index(letters, begin)
	last = strings.Index(letters, end)
	if len(begin) == 1 && len(end) == 1 && first >= 0 && last >= 0 {
		return first, last, func(i int) string { return letters[i : i+1] }, nil
	}
	first, beginErr := strconv.Atoi(begin)
	last, endErr := strconv.Atoi(end)
	switch {
	case beginErr != nil || endErr != nil || first < 0:
		return 0, 0, nil, errors.New("a host range needs two numbers or two letters")
	case len(begin) == 1 || begin[0] != '0':
		return first, last, strconv.Itoa, nil
	case len(begin) != len(end):
		return 0, 0, nil, errors.New("a host range with leading zeros needs begin and end of equal length")
	}
	return first, last, func(i int) string { return fmt.Sprintf("%0*d", len(begin), i) }, nil
}
