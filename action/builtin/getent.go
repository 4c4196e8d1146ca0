package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/system/accounts"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Getent reads a name service database into the fact getent_DATABASE, which maps
// each entry's first field to its others. Its result is a [FactsResult].
// On a target with no getent program it reads the account files in /etc.
type Getent struct {
	Database string `arg:"database,required"`
	// Key picks one entry. Empty means all.
	Key string
	// Split parts the fields. The default is ":" for accounts and groups, and otherwise white space.
	Split string
	// Service replaces the sources in nsswitch.conf.
	Service string
	// FailKey fails the task if Key has no entry. Nil means true.
	FailKey *bool

	record
}

// Info implements [action.ActionPlugin].
func (Getent) Info() action.Info { return action.Info{Name: "getent", Check: true} }

// Run implements [action.ActionPlugin].
func (g Getent) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if g.Key == "" && decode.Recorded(g.record, "key") {
		return g.missing() // No entry has an empty key.
	}
	args := []string{g.Database}
	command := `query "$@"`
	if g.Key != "" {
		args = append(args, g.Key)
	}
	if g.Service != "" {
		args = slices.Concat([]string{"-s", g.Service, "--"}, args)
		command = `ask plain getent "$@"`
	}
	said, err := probe.Run(ctx, req.Conn, accounts.GetentFunction+command+` || stop; say out; printf %s "$_found"`, args...)
	if err != nil {
		return result.Outcome{}, err
	}
	switch said.Text("status") {
	case "":
		return factsOutcome(map[string]any{"getent_" + g.Database: g.entries(said.Lines("out"))}), nil
	case "1":
		return result.Outcome{}, fmt.Errorf("Missing arguments, or database unknown: %q", g.Database)
	case "2":
		return g.missing()
	case "3":
		return result.Outcome{}, errors.New("Enumeration not supported on this database.")
	}
	return result.Outcome{}, fmt.Errorf("getent failed with status %s: %s", said.Text("status"), said.Text("stderr"))
}

// missing is the outcome for a key that has no entry.
func (g Getent) missing() (result.Outcome, error) {
	const msg = "One or more supplied key could not be found in the database."
	if option.OrTrue(g.FailKey) {
		return result.Outcome{}, errors.New(msg)
	}
	out := factsOutcome(map[string]any{"getent_" + g.Database: value.NewDict(g.Key, nil)})
	out.Msg = msg
	return out, nil
}

// entries gives a key that occurs several times a list of its records.
func (g Getent) entries(lines []string) *value.Dict {
	if g.Split == "" && slices.Contains([]string{"passwd", "shadow", "group", "gshadow"}, g.Database) {
		g.Split = ":"
	}
	entries, records := value.NewDict(), map[string][][]string{}
	for _, line := range lines {
		fields := strings.Fields(line)
		if g.Split != "" {
			fields = strings.Split(line, g.Split)
		}
		if len(fields) == 0 {
			continue
		}
		key := fields[0]
		if records[key] = append(records[key], fields[1:]); len(records[key]) == 1 {
			entries.Set(key, value.Of(fields[1:]))
		} else {
			entries.Set(key, value.Of(records[key]))
		}
	}
	return entries
}
