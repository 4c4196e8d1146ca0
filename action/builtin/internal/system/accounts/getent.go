// Package accounts reads and changes a Linux target's users and groups, with the shadow
// tools or BusyBox's. It looks in one round trip, decides in Go, and changes in one more.
package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/value"
)

// getentFunction defines these for a script:
//
//	query DATABASE [KEY]    sets $_found, and has getent's exit statuses
//	lookup DATABASE [KEY]   is query, but gives up on any answer other than the entries or that there is none
//	entries DATABASE [KEY]  is lookup, and prints them
//
// Some getent know no shadow database, which is then read like those of a target with none.
const getentFunction = `query() {
has getent || { ask read_entries "$@"; return; }
ask plain getent -- "$@" || return
[ "$_found" ] || [ $# = 1 ] || give_up "getent gave no answer"
}
read_entries() {
case $1 in passwd | group | shadow | gshadow) ;; *) echo "there is no getent program" >&2; return 127 ;; esac
[ -r "/etc/$1" ] || return 2
while IFS= read -r _l || [ -n "$_l" ]; do
case $1,${2-} in *shadow,* | *,*[!0-9]*) _k=$_l ;; *) _k=${_l#*:*:} ;; esac
[ $# = 1 ] || [ "${_k%%:*}" = "$2" ] || continue
printf '%s\n' "$_l"
[ $# = 1 ] || return 0
done <"/etc/$1"
[ $# = 1 ] || return 2
}
lookup() {
query "$@" || { [ $? = 1 ] && [ "$1" = shadow ] && ask read_entries "$@"; }
case $_status in 0 | 2) return $_status ;; esac
give_up "getent $1 failed with status $_status"
}
entries() { lookup "$@" && printf %s "$_found"; }
`

// A Query reads a name service database. Its fields are those of builtin.Getent.
type Query struct{ Database, Key, Split, Service string }

// ErrNoEntry reports that a query's key has no entry. It has Ansible's words.
var ErrNoEntry = errors.New("One or more supplied key could not be found in the database.")

// Run maps each entry's first field to its others.
func (q Query) Run(ctx context.Context, conn connection.Connection) (*value.Dict, error) {
	args := []string{q.Database}
	command := `query "$@"`
	if q.Key != "" {
		args = append(args, q.Key)
	}
	if q.Service != "" {
		args = slices.Concat([]string{"-s", q.Service, "--"}, args)
		command = `ask plain getent "$@"`
	}
	said, err := probe.Run(ctx, conn, getentFunction+command+` || stop; say out; printf %s "$_found"`, args...)
	if err != nil {
		return nil, err
	}
	switch said.Text("status") {
	case "":
		return q.entries(said.Lines("out")), nil
	case "1":
		return nil, fmt.Errorf("Missing arguments, or database unknown: %q", q.Database)
	case "2":
		return nil, ErrNoEntry
	case "3":
		return nil, errors.New("Enumeration not supported on this database.")
	}
	return nil, fmt.Errorf("getent failed with status %s: %s", said.Text("status"), said.Text("stderr"))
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
