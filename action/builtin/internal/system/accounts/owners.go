package accounts

import (
	"context"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

// PossibleOwners returns those of the wanted names that the target has accounts for.
// Unless the user may give files away, privileged is false and there are none.
func PossibleOwners(ctx context.Context, conn connection.Connection, wanted ability.Owners) (known ability.Owners, privileged bool, err error) {
	source, stated, err := connection.As[ability.OwnerSource](ctx, conn)
	switch {
	case err != nil:
		return known, false, err
	case stated:
		return source.PossibleOwners(ctx, wanted)
	}
	return ownersByShell(ctx, conn, wanted)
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
