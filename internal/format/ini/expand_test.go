package ini_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/format/ini"
)

func TestExpand(t *testing.T) {
	section := []ini.Option{{Key: "a", Value: "90%%"}, {Key: "b", Value: "%(A)s!"}, {Key: "self", Value: "%(self)s"}}
	expand := func(value string) (string, error) {
		return ini.Dialect{}.Expand(section, ini.Option{Key: "k", Value: value}, 20)
	}
	for value, want := range map[string]string{"": "", "%%(a)s": "%(a)s", "<%(b)s %(a)s>": "<90%! 90%>"} {
		got, err := expand(value)
		require.NoError(t, err, value)
		assert.Equal(t, want, got)
	}
	for _, value := range []string{"90%", "%a)s", "%(a)", "%(a)d", "%(none)s", "%(self)s"} {
		_, err := expand(value)
		assert.ErrorContains(t, err, "the value of 'k' has a % that cannot be expanded", value)
	}
	_, err := expand("%(b)s%(b)s%(b)s%(b)s%(b)s%(b)s")
	assert.ErrorIs(t, err, ini.ErrTooLong)
}
