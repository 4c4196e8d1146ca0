package remote

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLibraryHoldsEveryLineOfItsFiles(t *testing.T) {
	rest := compact(applySource + observeSource)
	for _, f := range functions {
		rest = strings.Replace(rest, f.text, "", 1)
	}
	assert.Empty(t, rest)
}

func TestScriptDefinesOnlyWhatItUses(t *testing.T) {
	s := newScript()
	s.addQueries([]Query{{Path: "/etc", Hash: "sha1"}})
	assert.Subset(t, s.defined, []string{"_look", "_sums", "_sum", "_ancestor"})
	assert.NotContains(t, s.defined, "_list")
	assert.NotContains(t, s.defined, "_move")
}
