package builtin_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/value/decode"
)

var updateTable = flag.Bool("update-table", false, "rewrite the table in docs/actions.md")

const tableHead = "| Action | Go type | Check | Async | Options |\n|---|---|---|---|---|\n"

func TestDocsListEveryActionAndOption(t *testing.T) {
	const name = "../../docs/actions.md"
	page, err := os.ReadFile(name)
	require.NoError(t, err)
	before, rest, found := strings.Cut(string(page), tableHead)
	require.True(t, found, "the table's head is missing")
	rows, after, _ := strings.Cut(rest, "\n\n")
	if *updateTable {
		require.NoError(t, os.WriteFile(name, []byte(before+tableHead+actionRows()+"\n\n"+after), 0o644))
		return
	}
	require.Equal(t, actionRows(), rows, "run: go test ./action/builtin -run TestDocs -update-table")
}

func actionRows() string {
	var rows []string
	actions, yes := builtin.Actions(), map[bool]string{true: "yes"}
	for _, name := range slices.Sorted(maps.Keys(actions)) {
		a := actions[name]
		_, async := a.(action.Detacher)
		options := "Another name for `" + a.Info().Name + "`."
		if name == a.Info().Name {
			options = optionList(a)
		}
		rows = append(rows, fmt.Sprintf("| `%s` | `%s` | %s | %s | %s |", name, reflect.TypeOf(a).Name(), yes[a.Info().Check], yes[async], options))
	}
	return strings.Join(rows, "\n")
}

func optionList(a action.ActionPlugin) string {
	var options []string
	for _, f := range decode.FieldsOf(a) {
		text := f.Name
		switch {
		case f.Name == "unsafe_writes", f.Name == "get_selinux_context": // taken only to be refused if true
			continue
		case f.Rest:
			text = "any other name"
		case f.Required:
			text = "**" + text + "**"
		}
		if len(f.Aliases) > 0 {
			text += " (" + strings.Join(f.Aliases, ", ") + ")"
		}
		options = append(options, text)
	}
	return strings.Join(options, ", ")
}
