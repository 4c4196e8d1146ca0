package accounts

import (
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

// posix is the [ability.Accounts] of a target with a shell. Each method takes one round trip.
type posix struct {
	conn connection.Connection
	// tools are those that the last read found.
	tools ability.AccountTools
}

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
# getent takes a key of digits for a number, so such a name is looked for among all entries.
lookup_name() {
case $2 in '' | *[!0-9]*) lookup "$@"; return ;; esac
lookup "$1" || return
_eol='
'
_rest=$_eol$_found _found=
case $_rest in *"$_eol$2:"*) _rest=${_rest#*"$_eol$2:"}; _found=$2:${_rest%%"$_eol"*}$_eol ;; *) return 2 ;; esac
}
`

// accountTools prints which programs manage accounts.
const accountTools = `say tools
if ! is_linux; then :; elif has useradd; then echo shadow; elif has adduser; then echo busybox; fi
`

// noteTools reads what accountTools printed.
func (p *posix) noteTools(said probe.Answers) {
	p.tools = map[string]ability.AccountTools{"shadow": ability.ShadowTools, "busybox": ability.BusyBoxTools}[said.Text("tools")]
}

func (p *posix) busyBox() bool { return p.tools == ability.BusyBoxTools }

// ReadEntries implements [ability.Accounts].
func (p *posix) ReadEntries(ctx context.Context, q ability.EntryQuery) ([]string, error) {
	args := []string{q.Database}
	command := `query "$@"`
	if q.Key != "" {
		args = append(args, q.Key)
	}
	if q.Service != "" {
		args = slices.Concat([]string{"-s", q.Service, "--"}, args)
		command = `ask plain getent "$@"`
	}
	said, err := probe.Run(ctx, p.conn, getentFunction+command+` || stop; say out; printf %s "$_found"`, args...)
	if said.Has("stopped") {
		return nil, &ability.Rejection{Status: said.Status(), Stderr: said["stderr"]}
	}
	return said.Lines("out"), err
}

// accountEntry splits a line of an account database. It returns nil unless the
// line has n fields and that name, as a look-up by a number may find another.
func accountEntry(line, name string, n int) []string {
	if fields := strings.Split(strings.TrimSuffix(line, "\n"), ":"); len(fields) >= n && fields[0] == name {
		return fields
	}
	return nil
}
