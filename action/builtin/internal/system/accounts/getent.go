package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/value"
)

// A Query reads a name service database. Its fields are those of builtin.Getent.
type Query struct{ Database, Key, Split, Service string }

// ErrNoEntry reports that a query's key has no entry. It has Ansible's words.
var ErrNoEntry = errors.New("One or more supplied key could not be found in the database.")

// Run maps each entry's first field to its others.
func (q Query) Run(ctx context.Context, conn connection.Connection) (*value.Dict, error) {
	accounts, err := of(ctx, conn)
	if err != nil {
		return nil, err
	}
	lines, err := accounts.ReadEntries(ctx, ability.EntryQuery{Database: q.Database, Key: q.Key, Service: q.Service})
	rejection, rejected := errors.AsType[*ability.Rejection](err)
	switch {
	case err == nil:
		return q.entries(lines), nil
	case !rejected:
		return nil, err
	case rejection.Status == 1:
		return nil, fmt.Errorf("Missing arguments, or database unknown: %q", q.Database)
	case rejection.Status == 2:
		return nil, ErrNoEntry
	case rejection.Status == 3:
		return nil, errors.New("Enumeration not supported on this database.")
	}
	return nil, fmt.Errorf("getent failed with status %d: %s", rejection.Status, strings.TrimSpace(rejection.Stderr))
}

// entries gives a key that occurs several times a list of its records.
func (q Query) entries(lines []string) *value.Dict {
	if q.Split == "" && slices.Contains([]string{"passwd", "shadow", "group", "gshadow"}, q.Database) {
		q.Split = ":"
	}
	entries := value.NewDict()
	records := map[string][][]string{}
	for _, line := range lines {
		fields := strings.Fields(line)
		if q.Split != "" {
			fields = strings.Split(line, q.Split)
		}
		if len(fields) == 0 {
			continue
		}
		key := fields[0]
		records[key] = append(records[key], fields[1:])
		if len(records[key]) == 1 {
			entries.Set(key, value.Of(fields[1:]))
		} else {
			entries.Set(key, value.Of(records[key]))
		}
	}
	return entries
}
