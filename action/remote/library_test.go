package remote

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/shell"
)

func TestLibraryHoldsEveryLineOfItsFiles(t *testing.T) {
	rest := compact(source())
	for _, f := range functions() {
		rest = strings.Replace(rest, f.text, "", 1)
	}
	assert.Empty(t, rest)
}

func TestScriptDefinesOnlyWhatItUses(t *testing.T) {
	s := newTrip()
	s.addQueries([]Query{{Path: "/etc", Hash: "sha1"}})
	assert.Subset(t, s.defined, []string{"_look", "_sums", "_sum", "_climb"})
	assert.NotContains(t, s.defined, "_list")
	assert.NotContains(t, s.defined, "_move")
}

// names notes the $0 of each script.
type names []string

func (n *names) Exec(_ context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	*n = append(*n, cmd.Argv[3])
	nonce, _, _ := strings.Cut(strings.TrimPrefix(cmd.Argv[2], "_n="), " ")
	_, err := io.WriteString(cmd.Stdout, nonce+"Z")
	return connection.Exit{}, err
}

func (*names) Close() error { return nil }

func TestScriptWithAValidatorIsNotTidy(t *testing.T) {
	var sent names
	assert.NoError(t, Apply(t.Context(), &sent, Change{Op: Write, Path: "f"}))
	assert.NoError(t, Apply(t.Context(), &sent, Change{Op: Write, Path: "f", Validate: []string{"check", "%s"}}))
	assert.Equal(t, names{shell.TidyScript, "drover"}, sent)
}
