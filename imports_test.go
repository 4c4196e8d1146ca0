package drover_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The tables below hold the directions in which the module's packages depend on each
// other. They name a package by its folder, the root as "drover", and "folder/..." for
// a folder with all that is below it. Imports of test files are not restricted.

// Groups of packages.
const (
	// foundation knows nothing of hosts, tasks or runs.
	foundation = " internal/value/... internal/safety/... internal/format/... internal/posix/... internal/controller/... internal/urllib/... "
	// workings is what the core and the actions are made of.
	workings = foundation + " internal/template/... internal/run/... internal/python/printed "
	// contracts is what a plugin is written against.
	contracts  = " result connection action "
	core       = contracts + " strategy inventory executor journal drover internal/run/... "
	transports = " connection/local connection/ssh/... connection/container "
	actions    = " action/remote/... action/builtin/... action/python "
	modules    = " internal/python/catalog internal/python/invoke "
	loader     = " playbook/... "
)

// allowedImports says what each package may import directly, from the bottom up. Every
// package needs a row. One that is in several rows may import what any of them allows.
var allowedImports = []struct{ packages, mayImport string }{
	{"internal/value", ""},
	{"internal/value/decode internal/value/pytext", "internal/value/... internal/format/kv"},
	{"internal/safety/...", "internal/safety/... internal/value/..."},
	{"internal/posix/...", "internal/posix/... internal/safety/..."},
	{"internal/controller/...", "internal/controller/... internal/posix/... internal/safety/..."},
	{"internal/format/...", "internal/format/... internal/value/... internal/controller/... internal/safety/..."},
	{"internal/urllib/...", "internal/urllib/... internal/value internal/format/charset internal/posix/shell"},
	{"internal/template/...", foundation + "internal/template/..."},

	// The only ways up from those.
	{"internal/posix/scratch", "connection"},                           // it runs commands
	{"internal/safety/credential", "connection internal/template/..."}, // it finds a target's passwords
	{"internal/template/lookup", "internal/run/hosts"},                 // for inventory_hostnames

	{"result", "internal/value/... internal/safety/..."},
	{"result/report", "result internal/value/... internal/safety/..."},
	{"journal", "result"},
	{"connection/internal/...", ""},
	{"connection", "connection/internal/... internal/value internal/posix/... internal/safety/..."},
	{transports, "connection internal/posix/... internal/safety/..."},
	{"connection/ssh/...", "connection/internal/... connection/ssh/internal/..."},
	{"connection/container", "connection/local connection/internal/..."},

	{"strategy", "result internal/run/sealed"},
	{"inventory", "connection internal/run/hosts"},
	{"action", workings + "result connection"},
	{"executor", workings + contracts + "strategy"},
	{"internal/run/...", workings + contracts + "strategy inventory executor journal"},
	{"drover", workings + core},

	{"internal/python/...", workings + contracts + "internal/python/..."},
	{"action/remote/...", foundation + "connection action/remote/... internal/python/printed internal/run/batch"},
	{"action/builtin/...", workings + contracts + "action/remote action/builtin/internal/..."},
	{"action/python", workings + contracts + modules},
	{loader, workings + core + transports + actions + modules + "playbook/internal/..."},
	{"drovertest/...", workings + core + "connection/ssh action/remote drovertest/internal/..."},

	// An example shows what any program can do, so it has only the public packages.
	{"examples/...", "examples/... drover result result/report connection connection/local connection/ssh connection/container " +
		"strategy inventory executor journal action action/remote action/builtin action/python playbook drovertest"},
	{"internal/dev/...", "..."},
}

// forbiddenLinks says what a package must not depend on by any chain of imports.
var forbiddenLinks = []struct{ packages, neverLink, because string }{
	{
		core, transports + actions + modules + loader + "result/report drovertest/... golang.org/x/crypto/ssh/...",
		"a program links only the transports, actions and loader that it names",
	},
	{
		"result/... strategy journal",
		"internal/template/... internal/format/yaml internal/format/vault internal/posix/... internal/controller/... go.yaml.in/...",
		"a program that only handles results needs no Jinja, YAML, vault or shell",
	},
	{
		"connection/...", "result action executor internal/template/... internal/format/... internal/run/...",
		"a connection is of use without the engine",
	},
	{
		"internal/format/... internal/posix/... internal/controller/... internal/template/jinja/...",
		"internal/run/... result action",
		"they know nothing of a run",
	},
	{
		actions, transports + loader + "strategy inventory executor drover internal/run/engine/...",
		"an action works over any connection, under any executor",
	},
	{
		"action/builtin/... examples/quickstart", modules + loader,
		"native actions need neither Ansible's modules nor its files",
	},
}

func TestImportsPointOneWay(t *testing.T) {
	for name, imports := range readImports(t) {
		placed := false
		allowed := ""
		for _, row := range allowedImports {
			if isAmong(name, row.packages) {
				placed = true
				allowed += " " + row.mayImport
			}
		}
		if !placed {
			t.Errorf("%s has no place yet: move it into the folder of its subject, or add a row for it to allowedImports, "+
				"and add it to the rows of the packages that may import it", name)
			continue
		}
		for _, imported := range imports {
			if !hasDomain(imported) && !isAmong(imported, allowed) {
				t.Errorf("%s imports %s, which allowedImports does not allow: move what both need to a lower package, or pass it in", name, imported)
			}
		}
	}
}

func TestNoChainOfImportsLinksWhatIsForbidden(t *testing.T) {
	graph := readImports(t)
	for name := range graph {
		chains := graph.chainsFrom(name)
		for _, row := range forbiddenLinks {
			for linked, chain := range chains {
				if isAmong(name, row.packages) && isAmong(linked, row.neverLink) {
					t.Errorf("%s, but %s", chain, row.because)
				}
			}
		}
	}
}

func TestOnlyTestsImportTheirTools(t *testing.T) {
	for name, imports := range readImports(t) {
		for _, imported := range imports {
			if isAmong(imported, "internal/dev/... github.com/stretchr/... go.uber.org/goleak") && !isAmong(name, "internal/dev/...") {
				t.Errorf("%s imports %s outside its tests", name, imported)
			}
		}
	}
}

func TestAPackageWithOneUserLivesUnderIt(t *testing.T) {
	graph := readImports(t)
	for name := range graph {
		home, isInternal := publicParent(name)
		if !isInternal || isAmong(name, "internal/dev/...") {
			continue
		}
		switch users := graph.publicUsers(name); {
		case len(users) == 0:
			t.Errorf("no public package uses %s: remove it, or move it to internal/dev if it serves tests", name)
		case len(users) == 1 && users[0] != home:
			t.Errorf("only %s uses %s: move it to %[1]s/internal", users[0], name)
		}
	}
}

// A misspelt or outdated name would make a rule hold for nothing.
func TestTheTablesNameOnlyPackagesThatExist(t *testing.T) {
	patterns := ""
	for _, row := range allowedImports {
		patterns += " " + row.packages + " " + row.mayImport
	}
	for _, row := range forbiddenLinks {
		patterns += " " + row.packages + " " + row.neverLink
	}
	var names []string
	for name, imports := range readImports(t) {
		names = append(append(names, name), imports...)
	}
	for pattern := range strings.FieldsSeq(patterns) {
		matches := func(name string) bool { return isAmong(name, pattern) }
		assert.True(t, slices.ContainsFunc(names, matches), "no package matches %s", pattern)
	}
}

// An importGraph has, for each of the module's packages, what it imports from outside the standard library.
type importGraph map[string][]string

// readImports reads the files for every operating system. It does not ask "go list",
// whose reading "go test" would not see, so that a cached pass could hide a change.
func readImports(t *testing.T) importGraph {
	const module = "github.com/drover/drover"
	graph := importGraph{}
	err := filepath.WalkDir(".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || file != "." && strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		name := filepath.ToSlash(filepath.Dir(file))
		if name == "." {
			name = "drover"
		}
		imports := graph[name]
		for _, spec := range parsed.Imports {
			path, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
			switch {
			case path == module:
				imports = append(imports, "drover")
			case hasDomain(path): // The standard library has none.
				imports = append(imports, strings.TrimPrefix(path, module+"/"))
			}
		}
		slices.Sort(imports)
		graph[name] = slices.Compact(imports)
		return nil
	})
	require.NoError(t, err)
	return graph
}

// chainsFrom returns each package that name links, with the shortest chain of imports that leads there.
func (g importGraph) chainsFrom(name string) map[string]string {
	chains := map[string]string{name: name}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		for _, imported := range g[queue[0]] {
			if chains[imported] == "" {
				chains[imported] = chains[queue[0]] + " -> " + imported
				queue = append(queue, imported)
			}
		}
	}
	delete(chains, name)
	return chains
}

// publicUsers returns the public packages that import an internal one, themselves or through other internal ones.
func (g importGraph) publicUsers(name string) []string {
	users := map[string]bool{}
	for importer, imports := range g {
		if !slices.Contains(imports, name) || isAmong(importer, "internal/dev/...") {
			continue
		}
		if _, isInternal := publicParent(importer); !isInternal {
			users[importer] = true
			continue
		}
		for _, user := range g.publicUsers(importer) {
			users[user] = true
		}
	}
	return slices.Sorted(maps.Keys(users))
}

// publicParent returns the public package under which an internal one lives.
func publicParent(name string) (parent string, isInternal bool) {
	parent, _, isInternal = strings.Cut("drover/"+name+"/", "/internal/")
	return strings.TrimPrefix(parent, "drover/"), isInternal
}

// hasDomain reports whether a name starts with a domain. In the graph, only those of other modules do.
func hasDomain(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return strings.Contains(first, ".")
}

// isAmong reports whether one of the patterns, which have spaces between them, matches name.
func isAmong(name, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		folder, andBelow := strings.CutSuffix(pattern, "...")
		if name == pattern || andBelow && strings.HasPrefix(name+"/", folder) {
			return true
		}
	}
	return false
}
