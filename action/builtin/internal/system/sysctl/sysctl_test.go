package sysctl

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action/builtin/internal/option"
)

func TestTidyingKeepsTheValueThatCounts(t *testing.T) {
	text, needed := Parameter{Name: "b", Value: new("on")}.edit("a = 1\r\n#a = 3\na = 2")
	assert.True(t, needed)
	assert.Equal(t, "a=2\n#a = 3\nb=1\n", text)
}

func TestANameWithNoValueIsRemoved(t *testing.T) {
	text, needed := Parameter{Name: "a", State: option.Absent}.edit("a=\nb=\n")
	assert.True(t, needed)
	assert.Equal(t, "b=\n", text)
}
