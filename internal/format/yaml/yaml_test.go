package yaml

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/value"
)

func TestDecode(t *testing.T) {
	for text, want := range map[string]any{
		"[yes, Off, y, yEs, 'no', ~, None]":             []any{true, false, "y", "yEs", "no", nil, "None"},
		"[0644, 0x1F, 0b101, 1_000, +7, -0, 22:22]":     []any{420, 31, 5, 1000, 7, 0, 1342},
		"[0o644, 089, 80:80, 1e3, 1.5e3, 2024-1-2]":     []any{"0o644", "089", "80:80", "1e3", "1.5e3", "2024-1-2"},
		"[1.10, .5, 1., 1.5e+3, 1:30.5, -.inf]":         []any{1.1, .5, 1., 1500., 90.5, math.Inf(-1)},
		`[!!str 12, !!int "12", !!float 1, !unsafe 12]`: []any{"12", 12, 1., 12},
		"18446744073709551616":                          new(big.Int).Lsh(big.NewInt(1), 64),
		"2024-02-29":                                    value.Date{Time: time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)},
		"2024-02-29 1:02:03.5":                          time.Date(2024, 2, 29, 1, 2, 3, 5e8, time.UTC),
		"2024-02-29T01:02:03Z":                          time.Date(2024, 2, 29, 1, 2, 3, 0, time.FixedZone("", 0)),
		"!!binary aGk=":                                 []byte("hi"),
		"{on: a, 80: b}":                                value.NewDict(true, "a", 80, "b"),
		"{c: 0, <<: [{a: 1}, {a: 2, b: 2, c: 2}]}":      value.NewDict("a", 1, "b", 2, "c", 0),
		"{'<<': 1}":                                     value.NewDict("<<", 1),
		"- \"x\"#c\n- [y]#c\n- 'z'#c\n":                 []any{"x", []any{"y"}, "z"},
		"\ufeffa: |\r\n  b\r\n":                         value.NewDict("a", "b\n"),
		"\xff\xfe-\x00 \x00\xe9\x00":                    []any{"é"},
		"# only a comment":                              nil,
		"---\n":                                         nil,
		"":                                              nil,
	} {
		got, err := Decode([]byte(text))
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, got, text)
		}
	}
	docs, err := DecodeAll([]byte("1\n---\n---\na"))
	require.NoError(t, err)
	require.Equal(t, []any{1, nil, "a"}, docs)
}

func marking() *Loader {
	return &Loader{Template: func(src string, pos Pos) any { return fmt.Sprint(src, "@", pos) }}
}

func TestTemplatesAndDuplicates(t *testing.T) {
	l := marking()
	var warnings []string
	l.Warn = func(w string) { warnings = append(warnings, w) }
	n, err := l.Parse("f", []byte("a: 1\nb: &x [t]\nc: !unsafe [u, *x]\nd: *x\na: 2\n"))
	require.NoError(t, err)
	marked := []any{"t@f:2:8"}
	require.Equal(t, value.NewDict("a", 2, "b", marked, "c", []any{"u", []any{"t"}}, "d", marked), n.Value())
	require.Same(t, n.Get("b"), n.Get("d"))
	require.Equal(t, []string{`f:5:1: Found duplicate mapping key "a". Using last defined value only.`}, warnings)
}

func TestJSON(t *testing.T) {
	n, err := marking().Parse("f", []byte("{\n\t\"a\": [1e3, null, \"\\ud83d\\ude00\\/\", {\"__ansible_unsafe\": \"u\"}]\n}"))
	require.NoError(t, err)
	require.Equal(t, value.NewDict("a", []any{1000., nil, "😀/@f:2:19", "u"}), n.Value())
}

func TestErrors(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"a:\n  msg: {{ x }} y\n": "  msg: {{ x }} y\n                 ^\nA value that starts with a template",
		"msg: {{ x }}\n":         "starts with a template",
		"a:\n\tb: 1\n":           "not tabs",
		"a: b: c\n":              "colon and a space",
		"a: \"b\" c\n":           "same quote",
		"a: 1\nb: \"open\n":      "f:2:4",
		"a: 1\n---\nb: 2\n":      "single document",
		"a: !what b\n":           "!what",
		"a: 2024-02-30\n":        "!!timestamp",
		"a: *nowhere\n":          "nowhere",
		"a: &x [*x]\n":           "contains it",
		"<<: 1\n":                "<< takes",
		"a: caf\xe9\n":           "line 1 is not valid UTF-8",
		"a\x00:\x00":             "UTF-16",
		"\xff\xfea\x00\n\x00b":   "line 2 holds a damaged UTF-16",
		"\xfe\xff\x00a\xd8\x00":  "line 1 holds a damaged UTF-16",
		"\ufeffa: caf\xe9\n":     "line 1 is not valid UTF-8",
		bomb:                     "aliases expand",
		strings.Repeat("[", 600) + strings.Repeat("]", 600): "nested more than",
		strings.Repeat("[", 100_000):                        "depth",
	} {
		_, err := new(Loader).Parse("f", []byte(text))
		var e *Error
		if assert.ErrorAs(t, err, &e, "%.40q", text) {
			assert.Contains(t, e.Error(), want)
		}
	}
}

func TestVault(t *testing.T) {
	l := Loader{Keys: vault.Keyring{{Password: "fake"}}}
	seal := func(text string) []byte {
		data, err := vault.Encrypt([]byte(text), l.Keys[0])
		require.NoError(t, err)
		return data
	}
	n, err := l.Parse("f", fmt.Appendf(nil, "a: !vault %q", seal("hidden")))
	require.NoError(t, err)
	plain, err := n.Get("a").Value().(value.Secret).Reveal()
	require.NoError(t, err)
	require.Equal(t, "hidden", plain)

	n, err = l.Parse("f", seal("a: hidden"))
	require.NoError(t, err)
	require.EqualError(t, n.Get("a").Errorf("bad"), "f:1:4: bad")
	for _, text := range []string{"a: hidden: b", "a: *hidden", "a: !hidden"} {
		_, err = l.Parse("f", seal(text))
		require.ErrorContains(t, err, "f:1:")
		require.NotContains(t, err.Error(), "hidden")
	}
	_, err = new(Loader).Parse("f", seal("a: 1"))
	require.ErrorIs(t, err, vault.ErrNoKeys)
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &x {<<: *x}", `{"a":[{}]}`, "? [a]\n: !!set {b}", "- 'a'#", "!!int ''"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := new(Loader).Parse("f", data)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "f:"))
			return
		}
		require.Equal(t, n.IsNull(), n.Value() == nil)
	})
}
