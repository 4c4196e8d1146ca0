package sysctl

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action/builtin/internal/option"
)

func TestTidyingKeepsTheValueThatCounts(t *testing.T) {
	text, needed := Parameter{Name: "b", Value: new("on")}.edit("a = 1\r\n#a = 3\na = 2")
	assert.True(t, needed)
	assert.Equal(t, "#a = 3\na=2\nb=1\n", text)
}

func TestTidyingKeepsTheOrderInWhichValuesTakeEffect(t *testing.T) {
	text, _ := Parameter{Name: "c", Value: new("1")}.edit("a.b=1\nc=0\na/b=2\na.b=3\nc=2\n")
	assert.Equal(t, "c=1\na/b=2\na.b=3\n", text)
}

func TestALineThatEndsWithCRAloneTakesNoOtherWithIt(t *testing.T) {
	text, _ := Parameter{Name: "a", Value: new("2")}.edit("a = 1\rb = 0\r")
	assert.Equal(t, "a=2\nb=0\n", text)
}

func TestANameWithNoValueIsRemoved(t *testing.T) {
	text, needed := Parameter{Name: "a", State: option.Absent}.edit("a=\nb=\n")
	assert.True(t, needed)
	assert.Equal(t, "b=\n", text)
}
