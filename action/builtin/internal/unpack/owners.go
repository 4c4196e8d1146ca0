package unpack

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/builtin/internal/system/accounts"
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
	a.Owners, a.root, err = accounts.PossibleOwners(ctx, j.req.Conn, j.owners())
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
