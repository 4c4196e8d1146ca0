package machine

import (
	"context"
	"regexp"
	"strconv"

	"github.com/drover/drover/internal/run/ability"
)

// accountName matches the names that Debian's tools take for a user or a group.
var accountName = regexp.MustCompile(`^[^-+~:,\s][^:,\s]{0,31}$`)

// ChangeGroup implements [ability.Accounts].
func (s Session) ChangeGroup(ctx context.Context, name string, c ability.GroupChange) (ability.GroupState, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return ability.GroupState{}, err
	}
	defer t.end()
	a := readAccounts(t.root)
	program := "groupmod"
	switch {
	case c.Add:
		program = "groupadd"
		err = a.addGroup(name, c)
	case a.groups.named(name) == nil:
		err = reject(6, "group '%s' does not exist", name)
	case c.Remove:
		program = "groupdel"
		err = a.removeGroup(name, c.Force)
	default:
		err = a.renumberGroup(name, *c.GID, c.NonUnique)
	}
	if err == nil && !t.user.IsRoot() {
		err = reject(10, "%[1]s: Permission denied.\n%[1]s: cannot lock /etc/group; try again later.", program)
	}
	if err != nil {
		return ability.GroupState{}, err
	}
	t.record(program, name)
	err = a.save()
	return t.groupState(name), err
}

func (a *accountFiles) addGroup(name string, c ability.GroupChange) error {
	gid, found := a.idRange("GID", c.System, c.GIDMin, c.GIDMax).free(a.groups)
	switch {
	case !accountName.MatchString(name):
		return reject(3, "groupadd: '%s' is not a valid group name", name)
	case a.groups.named(name) != nil:
		return reject(9, "groupadd: group '%s' already exists", name)
	case c.GID == nil && !found:
		return reject(4, "groupadd: Can't get unique GID (no more available GIDs)")
	case c.GID == nil:
	case *c.GID < 0:
		return reject(3, "groupadd: invalid group ID '%d'", *c.GID)
	case a.groups.numbered(*c.GID) != nil && !c.NonUnique:
		return reject(4, "groupadd: GID '%d' already exists", *c.GID)
	default:
		gid = *c.GID
	}
	a.groups = append(a.groups, entry{name, "x", strconv.Itoa(gid), ""})
	return nil
}

func (a *accountFiles) removeGroup(name string, force bool) error {
	if user := a.users.find(pwGID, a.groups.named(name)[fieldID]); user != nil && !force {
		return reject(8, "groupdel: cannot remove the primary group of user '%s'", user[fieldName])
	}
	a.groups.remove(name)
	return nil
}

// renumberGroup keeps it the primary group of its users. Its files keep the old number.
func (a *accountFiles) renumberGroup(name string, gid int, nonUnique bool) error {
	switch {
	case gid < 0:
		return reject(3, "groupmod: invalid group ID '%d'", gid)
	case a.groups.numbered(gid) != nil && !nonUnique:
		return reject(4, "groupmod: GID '%d' already exists", gid)
	}
	group := a.groups.named(name)
	for _, user := range a.users {
		if user[pwGID] == group[fieldID] {
			user[pwGID] = strconv.Itoa(gid)
		}
	}
	group[fieldID] = strconv.Itoa(gid)
	return nil
}
