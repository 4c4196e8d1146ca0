package engine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Views that overlap are asked in any order, while their hosts move, finish and take steps.
func TestALineupAgreesWithAPassOverItsHosts(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	slots := []*slot{{}}
	for range 12 {
		slots = append(slots, slots[random.IntN(len(slots))].child(random.IntN(9)))
	}
	members := make([]*member, 20)
	for i := range members {
		members[i] = &member{}
	}
	var views []*view
	for _, hosts := range [][]*member{members, members[:12], members[12:], members[5:6], nil} {
		views = append(views, &view{hosts: hosts, lineup: new(lineup)})
	}
	v := views[0]
	for range 5000 {
		m := members[random.IntN(len(members))]
		m.next = []*step{nil, {}, {}}[random.IntN(3)]
		m.at = slots[random.IntN(len(slots))]
		m.moved()
		m.setBusy(random.IntN(4) == 0)
		if random.IntN(10) == 0 {
			v = views[random.IntN(len(views))]
		}

		line := v.inLine()
		busy := 0
		for _, m := range v.hosts {
			busy += count(m.busy)
		}
		require.Equal(t, busy, line.busy)
		want := slices.DeleteFunc(slices.Clone(v.hosts), func(m *member) bool { return m.next == nil })
		if len(want) == 0 {
			require.Nil(t, line.first())
			continue
		}
		first := slices.MinFunc(want, func(a, b *member) int { return a.at.compare(b.at) })
		require.Same(t, first, line.first())
		want = slices.DeleteFunc(want, func(m *member) bool { return m.at != first.at })
		require.True(t, slices.EqualFunc(want, line.furthestBehind(), func(m *member, p place) bool { return m == p.member }))
	}
}
