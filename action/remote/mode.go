package remote

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
)

// A Mode is permissions as chmod takes them: octal, such as "0644", or
// symbolic, such as "u=rwX,go-w". The empty Mode changes nothing.
type Mode string

// ModeOf returns the octal Mode for m's permission, set-id and sticky bits.
func ModeOf(m fs.FileMode) Mode { return Mode(fmt.Sprintf("0%03o", unixBits(m))) }

// UnmarshalArg takes text, or a number as the bits themselves: YAML reads 0644 as 420.
func (m *Mode) UnmarshalArg(v any) error {
	switch v := v.(type) {
	case string:
		*m = Mode(v)
	case int:
		*m = Mode(fmt.Sprintf("0%03o", v))
	default:
		return fmt.Errorf("mode must be in octal or symbolic form, not %v", v)
	}
	return nil
}

var (
	symbolicClause = regexp.MustCompile(`^([ugoa]*)((?:[-+=](?:[ugo]|[rwxXst]*))+)$`)
	symbolicStep   = regexp.MustCompile(`[-+=][^-+=]*`)
)

// Apply returns old, which includes the file's type, as m would leave it.
// umask limits symbolic clauses that name nobody, such as "+x".
func (m Mode) Apply(old, umask fs.FileMode) (fs.FileMode, error) {
	if m == "" {
		return old, nil
	}
	if bits, ok := m.octal(); ok {
		return old.Type() | fileMode(bits), nil
	}
	bits := unixBits(old)
	for clause := range strings.SplitSeq(string(m), ",") {
		parts := symbolicClause.FindStringSubmatch(clause)
		if parts == nil {
			return 0, fmt.Errorf("mode must be in octal or symbolic form, not %q", string(m))
		}
		for _, step := range symbolicStep.FindAllString(parts[2], -1) {
			bits = applyStep(bits, parts[1], step, old.IsDir(), uint32(umask.Perm()))
		}
	}
	return old.Type() | fileMode(bits), nil
}

func (m Mode) octal() (uint32, bool) {
	bits, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(string(m)), "0o"), 8, 12)
	return uint32(bits), err == nil
}

// operand is m for chmod. Without the fifth digit, GNU's keeps a directory's set-id bits.
func (m Mode) operand() string {
	if bits, ok := m.octal(); ok {
		return fmt.Sprintf("%05o", bits)
	}
	return string(m)
}

func applyStep(bits uint32, who, step string, dir bool, umask uint32) uint32 {
	var scope uint32
	for _, c := range who {
		scope |= [...]uint32{0o4700, 0o2070, 0o1007, 0o7777}[strings.IndexRune("ugoa", c)]
	}
	named := namedBits(step[1:], bits, dir)
	if who == "" {
		scope = 0o7777
		named = named &^ umask
	}
	named &= scope
	switch step[0] {
	case '+':
		return bits | named
	case '-':
		return bits &^ named
	}
	return bits&^scope | named
}

// namedBits returns what the letters mean for all three classes of user.
func namedBits(letters string, bits uint32, dir bool) (named uint32) {
	for _, c := range letters {
		switch c {
		case 'u', 'g', 'o':
			named |= bits >> (3 * strings.IndexRune("ogu", c)) & 7 * 0o111
		case 'X':
			if dir || bits&0o111 != 0 {
				named |= 0o111
			}
		default:
			named |= [...]uint32{0o444, 0o222, 0o111, 0o6000, 0o1000}[strings.IndexRune("rwxst", c)]
		}
	}
	return named
}

// specialBits are the modes of the Unix bits 01000, 02000 and 04000.
var specialBits = [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid}

func unixBits(m fs.FileMode) uint32 {
	bits := uint32(m.Perm())
	for i, special := range specialBits {
		if m&special != 0 {
			bits |= 0o1000 << i
		}
	}
	return bits
}

// fileMode converts st_mode.
func fileMode(bits uint32) fs.FileMode {
	m := [16]fs.FileMode{
		0o01: fs.ModeNamedPipe, 0o02: fs.ModeDevice | fs.ModeCharDevice, 0o04: fs.ModeDir,
		0o06: fs.ModeDevice, 0o12: fs.ModeSymlink, 0o14: fs.ModeSocket,
	}[bits>>12&15] | fs.FileMode(bits).Perm()
	for i, special := range specialBits {
		if bits&(0o1000<<i) != 0 {
			m |= special
		}
	}
	return m
}
