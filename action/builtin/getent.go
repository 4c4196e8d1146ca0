package builtin

import (
	"context"
	"errors"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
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
func (Getent) Info() action.Info {
	return action.Info{Name: "getent", Check: true, Sets: action.SetsFacts}
}

// Returns implements [action.Typed].
func (Getent) Returns() FactsResult { return FactsResult{} }

// Run implements [action.ActionPlugin].
func (g Getent) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if g.Key == "" && decode.Recorded(g.record, "key") {
		return g.missing() // No entry has an empty key.
	}
	query := accounts.Query{Database: g.Database, Key: g.Key, Split: g.Split, Service: g.Service}
	entries, err := query.Run(ctx, req.Conn)
	switch {
	case errors.Is(err, accounts.ErrNoEntry):
		return g.missing()
	case err != nil:
		return result.Outcome{}, err
	}
	return factsOutcome(map[string]any{"getent_" + g.Database: entries}), nil
}

// missing is the outcome for a key that has no entry.
func (g Getent) missing() (result.Outcome, error) {
	if option.OrTrue(g.FailKey) {
		return result.Outcome{}, accounts.ErrNoEntry
	}
	out := factsOutcome(map[string]any{"getent_" + g.Database: value.NewDict(g.Key, nil)})
	out.Msg = accounts.ErrNoEntry.Error()
	return out, nil
}
