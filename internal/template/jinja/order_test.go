package jinja

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/internal/value"
)

// barredOrder lets nothing through that waits for it.
type barredOrder struct{}

var errBarred = errors.New("barred")

func (barredOrder) Ahead() bool { return true }

func (barredOrder) Await() error { return errBarred }

func (barredOrder) Read(string, fs.FileInfo) bool { return true }

func TestWhatLooksOutsideIsKnownBeforehandAndWaits(t *testing.T) {
	own := func([]any, *value.Dict) (any, error) { return true, nil }
	lookup := func(c *Call, _ string, _ []any, _ *value.Dict) ([]any, error) { return nil, c.AwaitOrder() }
	c := Context{
		Env:   &Env{Filters: map[string]Func{"own": own}, Tests: map[string]Func{"own": own}, Lookup: lookup},
		Vars:  vars("test", "exists", "item", value.NewDict("file", "a", "deep", 1), "deep", []any{value.NewDict("a", tmpl("{{ '.' is exists }}"))}, "circle", tmpl("{{ 1 or circle }}")),
		Order: barredOrder{},
	}
	for _, src := range []string{
		"'.' is directory", "'.' is ansible.builtin.exists", "'.' | realpath", "'*' | fileglob", "1 | own", "1 is own", "q('pipe', 'true')",
		"['.'] | select('link') | list", `['.'] | map("realpath") | list`, "deep[0].a", "['.'] | select(test) | list", "['.'] | ansible.builtin.map('realpath') | list",
	} {
		template := tmpl("{{ " + src + " }}")
		assert.True(t, c.MayLookOutside(template), src)
		_, err := c.Resolve(template)
		assert.ErrorIs(t, err, errBarred, src)
	}
	for _, src := range []string{"item.file == 'file'", "item.deep", "'deep'", "1 }} deep {{ 2", "circle", "now().year", "9 | random", "[1] | map('string') | list"} {
		template := tmpl("{{ " + src + " }}")
		assert.False(t, c.MayLookOutside(template), src)
		_, err := c.Resolve(template)
		assert.NoError(t, err, src)
	}
}
