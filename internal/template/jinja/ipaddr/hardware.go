package ipaddr

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// A Hardware address has six bytes, or eight.
type Hardware []byte

// spellings are the ways to write a hardware address, with the bytes in each group and in all.
var spellings = []struct {
	pattern     *regexp.Regexp
	group, size int
}{
	{hexGroups(`X{1,2}(:X{1,2}){5}|X{1,2}(-X{1,2}){5}`), 1, 6},
	{hexGroups(`X{1,4}(:X{1,4}){2}|X{1,4}(-X{1,4}){2}|X{1,4}(\.X{1,4}){2}`), 2, 6},
	{hexGroups(`X{5,6}[:-]X{5,6}`), 3, 6},
	{hexGroups(`X{11,12}`), 6, 6},
	{hexGroups(`X{1,2}(:X{1,2}){7}|X{1,2}(-X{1,2}){7}`), 1, 8},
	{hexGroups(`X{1,4}(:X{1,4}){3}|X{1,4}(-X{1,4}){3}|X{1,4}(\.X{1,4}){3}`), 2, 8},
	{hexGroups(`X{16}`), 8, 8},
}

// usualMAC matches the spellings that the test mac takes.
var usualMAC = hexGroups(`X{2}([:-]X{2}){5}|X{4}(\.X{4}){2}|X{12}`)

// hexGroups compiles a pattern for a whole text, in which X is a hexadecimal digit.
func hexGroups(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.ReplaceAll(pattern, "X", "[0-9A-Fa-f]") + `)$`)
}

// IsMAC reports whether s is a MAC address with all its twelve digits.
func IsMAC(s string) bool { return usualMAC.MatchString(s) }

// ParseHardware reads a hardware address, or a decimal number that stands for one.
func ParseHardware(s string) (Hardware, bool) {
	for _, spelling := range spellings {
		if !spelling.pattern.MatchString(s) {
			continue
		}
		address := make(Hardware, spelling.size)
		for i, group := range strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(":-.", r) }) {
			n, _ := new(big.Int).SetString(group, 16) // The pattern has vouched for it.
			n.FillBytes(address[i*spelling.group:][:spelling.group])
		}
		return address, true
	}
	n, err := strconv.ParseUint(s, 10, 64)
	size := 6
	if n>>48 != 0 {
		size = 8
	}
	return new(big.Int).SetUint64(n).FillBytes(make([]byte, size)), err == nil
}

// QueryHardware answers a query of hwaddr about s. The answer is a string, true, a *big.Int, or nil if s is no address.
func QueryHardware(s, query string) (any, error) {
	address, ok := ParseHardware(s)
	switch {
	case query == "":
		return when(ok, s), nil
	case query == "bool":
		return when(ok, true), nil
	case !ok:
		return nil, fmt.Errorf("not a hardware address: %s", s)
	case query == "int":
		return new(big.Int).SetBytes(address), nil
	case len(address) != 6:
		return nil, fmt.Errorf("%s has 64 bits, and no form %q", s, query)
	}
	switch query {
	case "bare":
		return grouped(address, 6, "%012X", ""), nil
	case "cisco":
		return grouped(address, 2, "%04x", "."), nil
	case "eui48", "win":
		return grouped(address, 1, "%02X", "-"), nil
	case "linux":
		return grouped(address, 1, "%02x", ":"), nil
	case "unix":
		return grouped(address, 1, "%x", ":"), nil
	case "pgsql", "postgresql", "psql":
		return grouped(address, 3, "%06x", ":"), nil
	}
	return nil, fmt.Errorf("unknown filter type: %s", query)
}
