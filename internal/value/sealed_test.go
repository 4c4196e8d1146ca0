package value

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADictionaryIsAListOfPairsWhateverIsDoneToIt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	set := func(pairs []entry, key, v any) []entry {
		pairs = slices.Clone(pairs)
		if i := slices.IndexFunc(pairs, func(e entry) bool { return e.key == key }); i >= 0 {
			pairs[i].value = v
			return pairs
		}
		return append(pairs, entry{key, v})
	}
	check := func(d *Dict, pairs []entry) {
		require.Equal(t, len(pairs), d.Len())
		var listed []entry
		plain := NewDict()
		for key, v := range d.All() {
			listed = append(listed, entry{key, v})
			plain.Set(key, v)
			got, _ := d.GetString(key.(string))
			require.True(t, v == got)
		}
		require.True(t, slices.Equal(pairs, listed))
		if len(pairs) > 0 {
			require.Equal(t, pairs[len(pairs)-1].key, d.LastKey())
		}
		got, _ := measure(d)
		want, _ := measure(plain)
		require.Equal(t, want, got)
	}
	d := NewDict()
	var pairs []entry
	earlier := map[*Dict][]entry{}
	for step := range 4000 {
		key, v := strings.Repeat("k", r.IntN(60)), strings.Repeat("v", r.IntN(9))
		deletes := 2 + step/500%2*14 // It fills and empties in turn.
		switch op := r.IntN(deletes + 6); {
		case op < deletes:
			d.Delete(key)
			pairs = slices.DeleteFunc(slices.Clone(pairs), func(e entry) bool { return e.key == key })
			_, found := d.Get(key)
			require.False(t, found)
		case op == deletes:
			d.Set(key, v)
			pairs = set(pairs, key, v)
		case op == deletes+1:
			d = d.Clone()
			d.Grow(r.IntN(70))
		default:
			d.Seal()
			earlier[d] = pairs
			d = d.With(NewDict(key, v))
			pairs = set(pairs, key, v)
		}
		check(d, pairs)
	}
	for d, pairs := range earlier {
		check(d, pairs)
	}
}

func TestListsThatShareStorageDoNotShowIt(t *testing.T) {
	list := JoinLists(nil, SealList(make([]any, 64)), []any{"x"})
	a := JoinLists(nil, list, []any{"a"})
	b := JoinLists(nil, list, []any{"b"})
	c := append(list, "c")
	assert.Same(t, &list[0], &a[0])
	assert.Equal(t, []any{"a", "b", "c"}, []any{a[65], b[65], c[65]})
	size, sealed := SealedList(a)
	assert.True(t, sealed)
	assert.Equal(t, Size{Containers: 1, Items: 66, Text: 2, Depth: 1}, size)
}

func TestOnlyWhatIsResolvedIsSealed(t *testing.T) {
	long := SealList(make([]any, 64))
	_, sealed := SealedList(JoinLists(nil, long, []any{NewDict("k", Lazy(nil))}))
	assert.False(t, sealed)
	_, sealed = SealedList(SealList(append(make([]any, 64), Omit{})))
	assert.False(t, sealed)
	d := NewDict("k", 1)
	d.Seal()
	_, sealed = d.With(NewDict("k", []any{Omit{}})).Sealed()
	assert.False(t, sealed)
}

func TestAShelfKeepsNothingAlive(t *testing.T) {
	s, _, _ := shelfOf(SealList(make([]any, 64)))
	runtime.GC()
	assert.Nil(t, s.array.Value())
}

func TestAJoinedTextIsCountedAsAnyOther(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "a", "é", "😀", "\xe2", "\x82", "\xac"}
	versions := []string{strings.Repeat("€", LongText)}
	for range 3000 {
		text := JoinText([]string{pieces[r.IntN(len(pieces))], versions[len(versions)-1], pieces[r.IntN(len(pieces))]}, func() {})
		versions = append(versions, text)
		text = versions[max(len(versions)-1-r.IntN(3), 1)]
		text = text[:len(text)-r.IntN(5)/4]
		n, joined := CountJoined(text)
		require.True(t, joined)
		require.Equal(t, utf8.RuneCountInString(text), n)
	}
}
