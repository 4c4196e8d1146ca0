package result_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/drover/drover/"

// A program that only reads results, or writes a strategy or a transport, must not link the interpreter.
func TestSmallPackagesLinkLittle(t *testing.T) {
	interpreter := []string{"internal/template/jinja", "internal/format/yaml", "internal/format/vault", "internal/controller/"}
	leaf := append([]string{"internal/template/", "internal/posix/", "internal/python/"}, interpreter...)
	for name, unwanted := range map[string][]string{
		"result": leaf, "result/report": leaf, "strategy": leaf, "connection": interpreter, "inventory": interpreter,
	} {
		linked, err := exec.Command("go", "list", "-deps", module+name).Output()
		require.NoError(t, err)
		require.Contains(t, string(linked), module+name)
		for _, part := range unwanted {
			assert.False(t, strings.Contains(string(linked), module+part), "%s links %s", name, part)
		}
	}
}
