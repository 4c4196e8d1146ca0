package jinja

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/internal/value"
)

// A list of names has its members copied only when they are needed, which nothing may notice.
func TestNamesAreAListLikeAnyOther(t *testing.T) {
	exprs := strings.Split(`l; [l]; {'k': l}; l ~ ''; l[0]; l[-1]; l[3]; l[1:]; l[::-1]; l[:1] + l; l + l; l * 2; l == ['a', 'c', 'd']; l < ['b']; not l; `+
		`'b' in l; 'd' in l; 1 in l; l in [l]; l.index('d'); l.index('b'); l.index('c', 1); l.index('a', 1); l.index(1); '-'.join(l); '%s' % l; `+
		`[l.append('e'), l.index('e'), l | length]; [l.pop(0), l[0], 'a' in l]; [l.reverse(), l.index('a')]; dict(l | zip(l))`, "; ")
	lib := builtins()
	for name := range maps.Keys(lib.filters) {
		if !slices.ContainsFunc([]string{"random", "shuffle", "password_hash", "vault"}, func(s string) bool { return strings.Contains(name, s) }) {
			exprs = append(exprs, "l | "+name, "l | "+name+"(l)", "['c', 'x'] | "+name+"(l)")
		}
	}
	for name := range maps.Keys(lib.tests) {
		if name[0] >= 'a' {
			exprs = append(exprs, "l is "+name, "['c'] is "+name+"(l)", "'c' is "+name+"(l)")
		}
	}
	for name := range maps.Keys(lib.listMethods) {
		exprs = append(exprs, "[l."+name+"(), l]", "[l."+name+"('c'), l]", "[l."+name+"(l), l]")
	}
	for _, expr := range exprs {
		render := func(list any) string {
			v, err := Context{Vars: vars("l", list)}.Resolve(tmpl("{{ " + expr + " }}"))
			return fmt.Sprint(Repr(v), err)
		}
		assert.Equal(t, render([]any{"a", "c", "d"}), render(value.NewNames([]string{"a", "b", "c", "d"}).Without("b")), expr)
	}
}
