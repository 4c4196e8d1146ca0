package jinja

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

func randomValue(r *rand.Rand, depth int) any {
	pieces := []string{" ", "\n", "\t", ":", "-", "#", "'", `"`, `\`, "?", "[", ",", "é", "😀", "\u0085", "yes", "1", "a", "long word ", "---"}
	word := func() (s string) {
		for range r.IntN(1 << r.IntN(7)) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}
	if depth == 0 || r.IntN(3) == 0 {
		return []any{word(), word(), word(), nil, true, r.IntN(99) - 9, r.NormFloat64() * 1e17}[r.IntN(7)]
	}
	members, d := []any{}, value.NewDict()
	for range r.IntN(4) {
		members = append(members, randomValue(r, depth-1))
		d.Set(word(), members[len(members)-1])
	}
	return choose[any](r.IntN(2) == 0, members, d)
}

func TestWritersAndReadersAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		v := randomValue(r, 3)
		for _, src := range []string{"v | to_yaml | from_yaml", "v | to_nice_yaml(width=20) | from_yaml", "v | to_nice_json | from_json"} {
			got, err := Context{Vars: vars("v", v)}.Resolve(NewExpr(src, Pos{}))
			require.NoError(t, err, "%s of %s", src, Repr(v))
			require.True(t, Equal(v, got), "%s of %s gave %s", src, Repr(v), Repr(got))
		}
		got, ok := pytext.ParseLiteral(Repr(v))
		require.True(t, ok && Equal(v, got), Repr(v))
	}
}
