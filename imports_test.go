package drover_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/drover/drover"

// listPackages returns, for each of the module's packages, the public ones in a field of go list.
func listPackages(t *testing.T, field string) map[string][]string {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...").Output()
	require.NoError(t, err)
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		var own []string
		for _, path := range strings.Fields(line) {
			if path == module {
				own = append(own, "drover")
			} else if name, ok := strings.CutPrefix(path, module+"/"); ok {
				own = append(own, name)
			}
		}
		packages[own[0]] = own[1:]
	}
	return packages
}

func isInternal(name string) bool { return strings.Contains("/"+name, "/internal/") }

func TestImportsPointOneWay(t *testing.T) {
	const (
		leaves = "result connection "
		core   = leaves + "action strategy executor inventory "
	)
	deps := listPackages(t, "Deps")
	for name, allowed := range map[string]string{
		"result": "", "connection": "",
		"strategy": "result", "result/report": "result", "inventory": "connection", "action": leaves,
		"executor": leaves + "action strategy", "internal/run/engine": core, "drover": core,
		"connection/local": "connection", "connection/ssh": "connection", "connection/container": "connection connection/local",
		"action/remote":  leaves,
		"action/builtin": leaves + "action action/remote",
		"action/python":  leaves + "action action/remote",
	} {
		require.Contains(t, deps, name)
		assert.Subset(t, strings.Fields(allowed), slices.DeleteFunc(deps[name], isInternal), "what %s links", name)
	}
	assert.NotContains(t, deps["examples/quickstart"], "playbook")
	assert.NotContains(t, deps["examples/quickstart"], "action/python")
}

func TestExamplesUseOnlyPublicPackages(t *testing.T) {
	for name, imports := range listPackages(t, "Imports") {
		if strings.HasPrefix(name, "examples/") {
			assert.False(t, slices.ContainsFunc(imports, isInternal), "%s imports %v", name, imports)
		}
	}
}
