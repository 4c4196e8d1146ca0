package builtin

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

// archiveAccounts is what the target knows of the owners in a tar file.
type archiveAccounts struct {
	// root reports that the task may give files away.
	root bool
	// Owners are the names that exist, sorted.
	ability.Owners
}

// nameOrID prefers an account's name to its number, if the name is among the known ones.
func nameOrID(known []string, name string, id int) string {
	if _, found := slices.BinarySearch(known, name); found {
		return name
	}
	return strconv.Itoa(id)
}

func (j *unpacking) askAccounts(ctx context.Context) (a archiveAccounts, err error) {
	if j.format == archive.Zip {
		return a, nil
	}
	source, stated, err := connection.As[ability.OwnerSource](ctx, j.req.Conn)
	switch {
	case err != nil:
		return a, err
	case stated:
		a.Owners, a.root, err = source.PossibleOwners(ctx, j.owners())
	default:
		a.Owners, a.root, err = ownersByShell(ctx, j.req.Conn, j.owners())
	}
	slices.Sort(a.Users)
	slices.Sort(a.Groups)
	return a, err
}

var archiveOwnerName = regexp.MustCompile(`^[A-Za-z_][\w.-]*\$?$`)

// owners returns those of the archive's names that an account could have.
func (j *unpacking) owners() ability.Owners {
	users := map[string]bool{}
	groups := map[string]bool{}
	for _, e := range j.entries {
		users[e.Owner] = true
		groups[e.Group] = true
	}
	plausible := func(names map[string]bool) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool { return !archiveOwnerName.MatchString(name) })
	}
	return ability.Owners{Users: plausible(users), Groups: plausible(groups)}
}

// ownersScript has the section "root" if that is the user, and then prints those of its
// arguments that name an account. Each is a u and a user, or a g and a group.
const ownersScript = getentFunction + `_whole id -u || exit
[ "$_answer" = 0 ] || stop
say root
for _name; do
	case $_name in
	u*) say users; lookup passwd "${_name#u}" ;;
	g*) say groups; lookup group "${_name#g}" ;;
	esac && echo "${_name#?}"
done`

func ownersByShell(ctx context.Context, conn connection.Connection, wanted ability.Owners) (known ability.Owners, privileged bool, err error) {
	var args []string
	for _, name := range wanted.Users {
		args = append(args, "u"+name)
	}
	for _, name := range wanted.Groups {
		args = append(args, "g"+name)
	}
	said, err := probe.Run(ctx, conn, ownersScript, args...)
	return ability.Owners{Users: said.Lines("users"), Groups: said.Lines("groups")}, said.Has("root"), err
}
