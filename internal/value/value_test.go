package value

import (
	"encoding/json"
	"errors"
	"math"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func asJSON(t *testing.T, v any) string {
	t.Helper()
	text, err := json.Marshal(Plain(Of(v)))
	require.NoError(t, err)
	return string(text)
}

func TestGoValuesBecomeData(t *testing.T) {
	type (
		Label string
		blob  []byte
		inner struct{ Name, Kind string }
	)
	for want, given := range map[string]any{
		`0.1`:                  float32(0.1),
		`"+Inf"`:               math.Inf(1),
		`18446744073709551615`: uint64(math.MaxUint64),
		`1.5`:                  1500 * time.Millisecond,
		`"::1"`:                netip.IPv6Loopback(),
		`"broken"`:             errors.New("broken"),
		`"bytes"`:              blob("bytes"),
		`null`:                 (*int)(nil),
		`"(chan int)"`:         make(chan int),
		`{"1":true}`:           map[int]bool{1: true},

		`{"id":9007199254740993}`: json.RawMessage(`{"id": 9007199254740993}`),
		`{"n":0}`: struct {
			Number int   `json:"n"`
			Hidden int   `json:"-"`
			Empty  []int `json:",omitempty"`
		}{Empty: []int{}},
		`{"kind":"k","label":"l","name":"outer"}`: struct {
			Name string
			inner
			Label
		}{"outer", inner{"hidden", "k"}, "l"},
		`{}`: struct{ *inner }{},
	} {
		assert.Equal(t, want, asJSON(t, given))
	}
}

func TestValuesThatReferToThemselvesEnd(t *testing.T) {
	type node struct {
		Parent   *node
		Children []*node
	}
	root := &node{}
	root.Children = []*node{{Parent: root}, {Parent: root}}
	const child = `{"children":[],"parent":"(refers to itself)"}`
	assert.Equal(t, `{"children":[`+child+`,`+child+`],"parent":null}`, asJSON(t, root))

	shared := new(7)
	assert.Equal(t, `[7,7]`, asJSON(t, []*int{shared, shared}))

	loop := map[string]any{}
	loop["self"] = loop
	assert.Contains(t, asJSON(t, loop), "(nested too deeply)")
}

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"RC": "rc", "HTTPPort": "http_port", "UserIDs": "user_ids", "URLsSeen": "urls_seen", "IPv6Address": "ipv6_address",
		"MD5Sum": "md5_sum", "SHA256": "sha256", "TLSUser": "tls_user", "Old_Style": "old_style", "IsOK": "is_ok",
	} {
		assert.Equal(t, want, SnakeCase(name))
	}
}

func TestLines(t *testing.T) {
	assert.Equal(t, []any{"a", "", "b", "c"}, Lines("a\r\n\nb\rc\n"))
	assert.Equal(t, []any{}, Lines(""))
	assert.Equal(t, []any{"c", "d", "é\x85", "f"}, Lines("c\fd\u2028é\x85\x1ef"))
}

func TestDictKeepsOrderAtAnySize(t *testing.T) {
	for _, size := range []int{3, 100} {
		d, want := NewDict(), []any{}
		for i := size; i > 0; i-- {
			d.Set(i, "old")
			want = append(want, i)
		}
		clone := d.Clone()
		d.Delete(size)
		d.Set(1, "new")
		var keys []any
		for key := range d.All() {
			keys = append(keys, key)
		}
		assert.Equal(t, want[1:], keys)
		got, _ := d.Get(1)
		assert.Equal(t, "new", got)
		got, _ = clone.Get(1)
		assert.Equal(t, "old", got)
	}
}
