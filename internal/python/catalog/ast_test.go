package catalog

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/testenv"
)

const listImports = `
import ast, glob, json, sys
found = {}
for name in [n for pattern in sys.argv[1:] for n in glob.glob(pattern, recursive=True)]:
    found[name] = listed = []
    for node in ast.walk(ast.parse(open(name, "rb").read())):
        if isinstance(node, ast.Import):
            listed += [a.name for a in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            listed += [module] + [module + ":" + a.name for a in node.names if a.name != "*"]
    listed.sort()
json.dump(found, sys.stdout)`

func TestScanImportsAgreesWithPython(t *testing.T) {
	testenv.Integration(t)
	core, err := findCore(testenv.Ansible(t))
	require.NoError(t, err)
	out, err := exec.Command(core.Python, "-Wignore", "-c", listImports,
		core.Dir+"/module*/**/*.py", core.Dir+"_collections/community/general/plugins/module*/**/*.py").Output()
	require.NoError(t, err)
	var files map[string][]string
	require.NoError(t, json.Unmarshal(out, &files))
	require.Greater(t, len(files), 500)
	for name, want := range files {
		source, err := os.ReadFile(name)
		require.NoError(t, err)
		got := []string{}
		for _, i := range scanImports(source) {
			got = append(got, i.module)
			for _, member := range i.names {
				got = append(got, i.module+":"+member)
			}
		}
		slices.Sort(got)
		assert.Equal(t, want, got, name)
	}
}
