package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/ability"
)

// ReadEntries implements [ability.Accounts].
func (s Session) ReadEntries(ctx context.Context, q ability.EntryQuery) ([]string, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer t.end()
	a := readAccounts(t.own())
	var lines []string
	switch q.Database {
	case "passwd":
		lines = pick(a.users, q.Key, a.users.lookUp)
	case "group":
		lines = pick(a.groups, q.Key, a.groups.lookUp)
	case "shadow":
		lines = pick(a.shadow, q.Key, a.shadow.named)
	case "hosts":
		lines = t.hostLines(q.Key)
	case "ahosts", "ahostsv4", "ahostsv6", "aliases", "ethers", "gshadow", "initgroups", "netgroup", "networks", "protocols", "rpc", "services":
		return nil, fmt.Errorf("the simulated machine has no %s database: stub the task", q.Database)
	default:
		return nil, reject(1, "Unknown database: %s", q.Database)
	}
	if lines == nil && q.Key != "" {
		return nil, &ability.Rejection{Status: 2}
	}
	return lines, nil
}

// pick returns the line that find has for key or, for no key, all.
func pick(db database, key string, find func(string) entry) []string {
	if key == "" {
		return db.lines()
	}
	if e := find(key); e != nil {
		return database{e}.lines()
	}
	return nil
}

// PossibleOwners implements [ability.OwnerSource].
func (s Session) PossibleOwners(ctx context.Context, wanted ability.Owners) (known ability.Owners, privileged bool, _ error) {
	t, err := s.begin(ctx)
	if err != nil {
		return known, false, err
	}
	defer t.end()
	if !t.user.IsRoot() {
		return known, false, nil
	}
	a := readAccounts(t.root)
	known.Users = slices.DeleteFunc(slices.Clone(wanted.Users), func(name string) bool { return a.users.lookUp(name) == nil })
	known.Groups = slices.DeleteFunc(slices.Clone(wanted.Groups), func(name string) bool { return a.groups.lookUp(name) == nil })
	return known, true, nil
}

// ReadUser implements [ability.Accounts].
func (s Session) ReadUser(ctx context.Context, q ability.UserQuery) (ability.UserState, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return ability.UserState{}, err
	}
	defer t.end()
	return t.userState(q), nil
}

func (t *turn) userState(q ability.UserQuery) ability.UserState {
	a := readAccounts(t.own())
	state := ability.UserState{
		Tools: ability.ShadowTools, Passwd: a.users.named(q.Name), Shadow: a.shadow.named(q.Name), Groups: map[string]ability.Group{},
	}
	home := q.Home
	if state.Passwd != nil {
		home = cmp.Or(home, state.Passwd[pwHome])
	}
	state.HasHome = home != "" && t.own().Stat(remote.Query{Path: home, Follow: true}).Exists
	for _, key := range q.Groups {
		if group := a.groups.lookUp(key); group != nil {
			state.Groups[key] = ability.Group{Name: group[fieldName], GID: group.id()}
		}
	}
	if q.Memberships {
		for _, group := range a.memberships(q.Name) {
			state.Memberships = append(state.Memberships, ability.Group{Name: group[fieldName], GID: group.id()})
		}
	}
	if q.KeyFile != "" {
		state.Key = t.userKey(keyPath(home, q.KeyFile))
	}
	return state
}

// ReadGroup implements [ability.Accounts].
func (s Session) ReadGroup(ctx context.Context, name string) (ability.GroupState, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return ability.GroupState{}, err
	}
	defer t.end()
	return t.groupState(name), nil
}

func (t *turn) groupState(name string) ability.GroupState {
	state := ability.GroupState{Tools: ability.ShadowTools}
	if group := readAccounts(t.own()).groups.named(name); group != nil {
		state.Exists = true
		state.GID = group.id()
	}
	return state
}

// A User has the fields of drovertest.User.
type User struct {
	UID                            int
	Group                          string
	Groups                         []string
	Comment, Home, Shell, Password string
}

// User describes an account.
func (m *Machine) User(name string) (User, bool) {
	t := m.inspect()
	defer t.end()
	a := readAccounts(t.root)
	e := a.users.named(name)
	if e == nil {
		return User{}, false
	}
	user := User{UID: e.id(), Group: e[pwGID], Comment: e[pwComment], Home: e[pwHome], Shell: e[pwShell]}
	if group := a.groups.numbered(number(e[pwGID])); group != nil {
		user.Group = group[fieldName]
	}
	for _, group := range a.memberships(name) {
		user.Groups = append(user.Groups, group[fieldName])
	}
	slices.Sort(user.Groups)
	if shadow := a.shadow.named(name); shadow != nil {
		user.Password = shadow[spHash]
	}
	return user, true
}

// Group returns a group's number.
func (m *Machine) Group(name string) (gid int, exists bool) {
	t := m.inspect()
	defer t.end()
	state := t.groupState(name)
	return state.GID, state.Exists
}
