package hosts

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

func sample(t testing.TB) *Graph {
	g := New()
	for _, line := range []string{"ungrouped lone", "web w1 w2 w3", "db d1 d2 fe80::1", "live w1 d1 a.example"} {
		words := strings.Fields(line)
		for _, host := range words[1:] {
			g.Join(host, words[0])
		}
	}
	for _, child := range []string{"db", "web"} {
		_, err := g.Nest("site", child)
		require.NoError(t, err)
	}
	g.AddGroup("empty")
	return g
}

// testdata/patterns.txt holds the hosts that ansible-core 2.20.3 selected.
func TestMatchAgreesWithAnsible(t *testing.T) {
	data, err := os.ReadFile("testdata/patterns.txt")
	require.NoError(t, err)
	g := sample(t)
	for line := range strings.Lines(string(data)) {
		pattern, want, _ := strings.Cut(line, " =>")
		got, _, err := g.Match(pattern)
		require.NoError(t, err, pattern)
		require.Equal(t, strings.TrimSpace(want), strings.Join(got, " "), pattern)
	}
}

func TestMatchReportsFaults(t *testing.T) {
	g := sample(t)
	_, unmatched, err := g.Match("empty:nobody", "!x*")
	require.NoError(t, err)
	require.Equal(t, []string{"nobody", "x*"}, unmatched)
	_, _, err = g.Match("web[3]")
	require.ErrorContains(t, err, "subscripted pattern 'web[3]'")
	_, _, err = g.Match("~(")
	require.ErrorContains(t, err, "Invalid host list pattern")
}

func groupNames(g *Graph, host string) (names []string) {
	for _, group := range g.GroupsOf(host) {
		names = append(names, group.Name)
	}
	return names
}

func TestGroupsFollowChanges(t *testing.T) {
	g := sample(t)
	require.Equal(t, []string{"all", "live", "site", "web"}, groupNames(g, "w1"))
	g.Group("live").Priority = 2
	require.Equal(t, []string{"all", "site", "live", "web"}, groupNames(g, "w1"))

	require.Equal(t, []string{"all", "ungrouped"}, groupNames(g, "lone"))
	require.Same(t, g.Members("ungrouped"), g.Members("ungrouped"))
	require.True(t, g.Join("lone", "empty"))
	require.False(t, g.Join("lone", "empty"))
	require.Empty(t, g.Members("ungrouped").Strings())
	require.Equal(t, []string{"all", "empty"}, groupNames(g, "lone"))
}

func TestNestRefusesCycles(t *testing.T) {
	for _, child := range []string{"web", "site", "all"} {
		_, err := sample(t).Nest("web", child)
		require.Error(t, err, child)
	}
}

func TestConcurrentReads(t *testing.T) {
	g := sample(t)
	sizes := make([]int, 8)
	var wg sync.WaitGroup
	for i := range sizes {
		wg.Go(func() { sizes[i] = len(g.Members("all").Items()) + len(g.GroupsOf("w1")) })
	}
	wg.Wait()
	require.Equal(t, []int{12, 12, 12, 12, 12, 12, 12, 12}, sizes)
}

func FuzzMatch(f *testing.F) {
	for _, seed := range []string{"web:&live:!w1", "~[", "web[99999999999999999999:]", "[]", "[!", "!", "&,", "w[z-a]"} {
		f.Add(seed)
	}
	g := sample(f)
	f.Fuzz(func(t *testing.T, pattern string) {
		names, _, _ := g.Match(pattern)
		for _, name := range names {
			require.True(t, g.Host(name) != nil || IsLocalhost(name), name)
		}
		require.Equal(t, []string{"w1", "w2", "w3"}, g.Members("web").Strings())
	})
}

func BenchmarkLargeInventory(b *testing.B) {
	for b.Loop() {
		g := New()
		for i := range 100_000 {
			g.Join(fmt.Sprint("h", i), fmt.Sprint("g", i%1000))
		}
		names, _, err := g.Match("all:!g1:&h*")
		require.NoError(b, err)
		for _, name := range names {
			g.GroupsOf(name)
		}
	}
}
