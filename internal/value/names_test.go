package value

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNamesLoseAndRegainMembersAsASliceWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 20 {
		var whole []string
		for i := range size {
			whole = append(whole, strconv.Itoa(i))
		}
		missing := map[string]bool{}
		versions := map[*Names][]string{}
		names := NewNames(whole)
		for range 60 {
			name := strconv.Itoa(random.IntN(size + 1))
			missing[name] = random.IntN(3) > 0
			if missing[name] {
				names = names.Without(name)
			} else {
				names = names.Restoring(name)
			}
			versions[names] = slices.DeleteFunc(slices.Clone(whole), func(name string) bool { return missing[name] })
		}
		for names, want := range versions {
			require.Equal(t, len(want), names.Len())
			require.True(t, slices.Equal(want, names.Strings()))
			for i, name := range want {
				require.Equal(t, name, names.At(i))
				require.Equal(t, name, names.Items()[i])
			}
			for _, name := range append(whole, "other") {
				require.Equal(t, slices.Index(want, name), names.Index(name))
			}
		}
	}
}
