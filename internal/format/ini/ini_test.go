package ini_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/format/ini"
)

func TestParse(t *testing.T) {
	const text = "# note\r\n[DEFAULT]\r\nshared = 1\r\nkey = hidden\r\n[a b] rest\r\nKey: x = y ; note\r\n" +
		"list =\r\n  one\r\n\r\n  ; note\r\n  two;three\r\n\r\n[empty]"
	file, err := ini.Dialect{InlineComments: true}.Parse(text)
	require.NoError(t, err)
	assert.Equal(t, []ini.Option{{Key: "key", Value: "x = y"}, {Key: "list", Value: "\none\n\ntwo;three"}, {Key: "shared", Value: "1"}}, file.Options("a b"))
	assert.Len(t, file.Options("empty"), 2)
	assert.Nil(t, file.Options("absent"))

	file, err = ini.Dialect{CaseSensitive: true, AllowNoValue: true}.Parse("[s]\nAlone\nalone = a ; b")
	require.NoError(t, err)
	assert.Equal(t, []ini.Option{{Key: "Alone", NoValue: true}, {Key: "alone", Value: "a ; b"}}, file.Options("s"))
}

func TestAnErrorNamesItsLineButNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"a = hidden":                          "line 1: expected a [section] before the first option",
		"[s]\n\nhidden":                       "line 3: expected key = value",
		"[s]\n= hidden":                       "line 2: expected key = value",
		"[s]\na = hidden\nA = hidden":         "line 3: option 'a' already exists in section [s]",
		"[s]\n[t]\n[s]":                       "line 3: section [s] already exists",
		"[DEFAULT]\na=1\n[s]\n[DEFAULT]\na=2": "line 5: option 'a' already exists in section [DEFAULT]",
	} {
		_, err := ini.Dialect{}.Parse(text)
		assert.EqualError(t, err, want)
	}
}

// configparser prints, for each dialect and text, each section's keys and values, or null.
const configparser = `
import configparser, json, sys
def read(case):
    p = configparser.RawConfigParser(allow_no_value=case["AllowNoValue"], inline_comment_prefixes=[";"] if case["InlineComments"] else None)
    if case["CaseSensitive"]:
        p.optionxform = str
    try:
        p.read_string(case["Text"])
    except Exception:
        return None
    return {s: [[k, p.get(s, k)] for k in p.options(s)] for s in p.sections()}
json.dump([read(case) for case in json.load(sys.stdin)], sys.stdout)`

type sample struct {
	ini.Dialect
	Text string
}

// read answers as [configparser] does.
func (s sample) read() map[string][][2]any {
	file, err := s.Parse(s.Text)
	if err != nil {
		return nil
	}
	sections := map[string][][2]any{}
	for name := range file {
		sections[name] = [][2]any{}
		for _, o := range file.Options(name) {
			pair := [2]any{o.Key, o.Value}
			if o.NoValue {
				pair[1] = nil
			}
			sections[name] = append(sections[name], pair)
		}
	}
	delete(sections, ini.Defaults)
	return sections
}

func TestAgreesWithConfigparser(t *testing.T) {
	testenv.Integration(t)
	lines := []string{
		"[t]", "[u] x]", "[DEFAULT]", "[]", "[v] ; c", "a = 1", "A: 2", "b=", "c = x ; y", "d = x;y", "e\t; f = g", "h : i = j", "= k", ": l = m",
		"alone", "more text", "", "", "# c", "; c",
	}
	dice := rand.New(rand.NewPCG(1, 2))
	samples := make([]sample, 3000)
	for i := range samples {
		s := sample{ini.Dialect{CaseSensitive: i&1 != 0, AllowNoValue: i&2 != 0, InlineComments: i&4 != 0}, "[s]\n"}
		for range dice.IntN(7) {
			s.Text += []string{"", "", " ", "\t "}[dice.IntN(4)] + lines[dice.IntN(len(lines))] + "\n"
		}
		samples[i] = s
	}
	input, err := json.Marshal(samples)
	require.NoError(t, err)
	cmd := exec.Command(testenv.Ansible(t)+"/bin/python3", "-c", configparser)
	cmd.Stdin = bytes.NewReader(input)
	out, err := cmd.Output()
	require.NoError(t, err)
	var want []map[string][][2]any
	require.NoError(t, json.Unmarshal(out, &want))
	for i, s := range samples {
		require.Equal(t, want[i], s.read(), "%#v", s)
	}
}

func BenchmarkParse(b *testing.B) {
	for name, line := range map[string]string{"options": "key%d = value\n", "one value": "  line %d\n"} {
		var text strings.Builder
		text.WriteString("[s]\nfirst =\n")
		for i := range 50_000 {
			fmt.Fprintf(&text, line, i)
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := ini.Dialect{}.Parse(text.String())
				require.NoError(b, err)
			}
		})
	}
}
