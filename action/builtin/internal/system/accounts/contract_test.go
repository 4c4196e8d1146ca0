package accounts

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/dev/contract"
	"github.com/drover/drover/internal/run/ability"
)

type target = contract.System[ability.Accounts]

func TestContract(t *testing.T) {
	contract.Suite[ability.Accounts]{Open: of, Rules: []contract.Rule[ability.Accounts]{
		{Says: "entries are read as getent reads them", Test: readsEntries},
		{Says: "a user is described, who need not exist", Test: readsUsers},
		{Says: "a new user has the fields that are given, or else the defaults", Test: addsUsers},
		{Says: "a change leaves the other fields alone", Test: modifiesUsers},
		{Says: "memberships are added to or replaced", Test: changesMemberships},
		{Says: "a password is stored as it is, and locked after that", Test: storesPasswords},
		{Says: "a home is made unless it exists", Test: makesHomes},
		{Says: "a key is replaced only if that is asked for", Test: makesKeys},
		{Says: "a change stops at the first failure", Test: stopsAtAFailure},
		{Says: "a home is removed only if that is asked for", Test: removesUsers},
		{Says: "a group is added, renumbered and removed", Test: changesGroups},
		{Says: "nothing changes without privileges", Test: needsRoot},
	}}.Run(t)
}

func readUser(t *testing.T, accounts ability.Accounts, q ability.UserQuery) ability.UserState {
	t.Helper()
	state, err := accounts.ReadUser(t.Context(), q)
	require.NoError(t, err)
	return state
}

// tryUser reads before it changes, as a caller must.
func tryUser(t *testing.T, accounts ability.Accounts, q ability.UserQuery, c ability.UserChange) (ability.UserState, error) {
	t.Helper()
	readUser(t, accounts, q)
	return accounts.ChangeUser(t.Context(), q, c)
}

// changeUser checks that the state which it returns is what a read then finds, less the groups.
func changeUser(t *testing.T, s target, q ability.UserQuery, c ability.UserChange) ability.UserState {
	t.Helper()
	state, err := tryUser(t, s.Root, q, c)
	require.NoError(t, err)
	assert.Empty(t, state.Groups)
	assert.Empty(t, state.Memberships)
	found := readUser(t, s.Root, q)
	found.Groups = state.Groups
	found.Memberships = state.Memberships
	assert.Equal(t, found, state)
	return state
}

func addUser(t *testing.T, s target, name string, user ability.NewUser) (ability.UserQuery, ability.UserState) {
	t.Helper()
	q := ability.UserQuery{Name: name}
	return q, changeUser(t, s, q, ability.UserChange{Add: &user})
}

func readGroup(t *testing.T, accounts ability.Accounts, name string) ability.GroupState {
	t.Helper()
	state, err := accounts.ReadGroup(t.Context(), name)
	require.NoError(t, err)
	return state
}

func tryGroup(t *testing.T, accounts ability.Accounts, name string, c ability.GroupChange) (ability.GroupState, error) {
	t.Helper()
	readGroup(t, accounts, name)
	return accounts.ChangeGroup(t.Context(), name, c)
}

func changeGroup(t *testing.T, s target, name string, c ability.GroupChange) ability.GroupState {
	t.Helper()
	state, err := tryGroup(t, s.Root, name, c)
	require.NoError(t, err)
	assert.Equal(t, readGroup(t, s.Tester, name), state)
	return state
}

func readsEntries(t *testing.T, s target) {
	const root = "root:x:0:0:root:/root:/bin/bash"
	for _, q := range []ability.EntryQuery{
		{Database: "passwd", Key: "root"}, {Database: "passwd", Key: "0"}, {Database: "passwd", Key: "root", Service: "files"},
	} {
		lines, err := s.Tester.ReadEntries(t.Context(), q)
		require.NoError(t, err)
		assert.Equal(t, []string{root}, lines)
	}
	lines, err := s.Tester.ReadEntries(t.Context(), ability.EntryQuery{Database: "group"})
	require.NoError(t, err)
	assert.Subset(t, lines, []string{"root:x:0:", "tester:x:1000:"})

	shadow := ability.EntryQuery{Database: "shadow", Key: "tester"}
	lines, err = s.Root.ReadEntries(t.Context(), shadow)
	require.NoError(t, err)
	assert.Regexp(t, `^tester:!:\d+:0:99999:7:::$`, strings.Join(lines, "\n"))
	for q, status := range map[ability.EntryQuery]int{shadow: 2, {Database: "passwd", Key: "r*"}: 2, {Database: "none"}: 1} {
		_, err := s.Tester.ReadEntries(t.Context(), q)
		assert.Equal(t, status, contract.Rejection(t, err).Status, q)
	}
}

func readsUsers(t *testing.T, s target) {
	q := ability.UserQuery{Name: "root", Groups: []string{"50", "adm", "none"}}
	state := readUser(t, s.Tester, q)
	assert.Equal(t, ability.UserState{
		Tools: ability.ShadowTools, Passwd: strings.Split("root:x:0:0:root:/root:/bin/bash", ":"), HasHome: true,
		Groups: map[string]ability.Group{"50": {Name: "staff", GID: 50}, "adm": {Name: "adm", GID: 4}},
	}, state)
	assert.Len(t, readUser(t, s.Root, q).Shadow, 9)
	assert.False(t, readUser(t, s.Root, ability.UserQuery{Name: "root", Home: "/none"}).HasHome)
	for _, name := range []string{"none", "0", "-h"} {
		state := readUser(t, s.Root, ability.UserQuery{Name: name, Home: "/etc"})
		assert.Nil(t, state.Passwd, name)
		assert.Nil(t, state.Shadow, name)
		assert.True(t, state.HasHome, name)
	}
}

func addsUsers(t *testing.T, s target) {
	_, state := addUser(t, s, "given", ability.NewUser{
		UID: new(2000), Group: &ability.Group{Name: "staff", GID: 50}, Comment: "-o 'it' $is", Home: "/srv/a b", Shell: "/bin/bash",
	})
	assert.Equal(t, []string{"given", "x", "2000", "50", "-o 'it' $is", "/srv/a b", "/bin/bash"}, state.Passwd)
	assert.False(t, state.HasHome)
	assert.False(t, readGroup(t, s.Root, "given").Exists)

	_, state = addUser(t, s, "usual", ability.NewUser{UIDMin: new(2100), UIDMax: new(2199)})
	assert.Equal(t, "usual:x:2100:2100::/home/usual:/bin/sh", strings.Join(state.Passwd, ":"))
	assert.Equal(t, "!", state.Shadow[pwHash])
	assert.Equal(t, 2100, readGroup(t, s.Root, "usual").GID)

	_, state = addUser(t, s, "staff", ability.NewUser{System: true, HasNamesake: true})
	assert.Less(t, accountID(state.Passwd[pwUID]), 1000)
	assert.Equal(t, "100", state.Passwd[pwGID])

	for name, c := range map[string]struct {
		user   ability.NewUser
		status int
	}{"tester": {ability.NewUser{}, 9}, "adm": {ability.NewUser{}, 9}, "twin": {ability.NewUser{UID: new(1000)}, 4}} {
		_, err := tryUser(t, s.Root, ability.UserQuery{Name: name}, ability.UserChange{Add: &c.user})
		assert.Equal(t, c.status, contract.Rejection(t, err).Status, name)
	}
	_, state = addUser(t, s, "twin", ability.NewUser{UID: new(1000), NonUnique: true})
	assert.Equal(t, "1000", state.Passwd[pwUID])
	changeUser(t, s, ability.UserQuery{Name: "twin"}, ability.UserChange{Remove: &ability.UserRemoval{Force: true}})
}

func modifiesUsers(t *testing.T, s target) {
	q, _ := addUser(t, s, "mover", ability.NewUser{UID: new(2200), Comment: "old", MakeHome: &ability.NewHome{}})
	state := changeUser(t, s, q, ability.UserChange{Modify: ability.UserFields{Comment: new(""), Home: new("/srv/mover"), MoveHome: true}})
	assert.Equal(t, "mover:x:2200:2200::/srv/mover:/bin/sh", strings.Join(state.Passwd, ":"))
	assert.True(t, s.Stat(t, "/srv/mover/.profile").Exists)
	assert.False(t, s.Stat(t, "/home/mover").Exists)

	state = changeUser(t, s, q, ability.UserChange{
		Modify: ability.UserFields{UID: new(2201), GID: new(50), Shell: new("/bin/bash")},
		Aging:  ability.Aging{Expires: new(30000), Min: new(1), Max: new(-1), Inactive: new(4)},
	})
	assert.Equal(t, "mover:x:2201:50::/srv/mover:/bin/bash", strings.Join(state.Passwd, ":"))
	assert.Equal(t, []string{"1", "", "7", "4", "30000"}, state.Shadow[shadowMin:shadowEnd+1])
}

func changesMemberships(t *testing.T, s target) {
	adm := ability.Group{Name: "adm", GID: 4}
	audio := ability.Group{Name: "audio", GID: 29}
	addUser(t, s, "member2", ability.NewUser{Groups: []string{"video"}})
	q, _ := addUser(t, s, "member", ability.NewUser{Groups: []string{"adm"}})
	assert.Empty(t, readUser(t, s.Root, q).Memberships, "they were not asked for")
	q.Memberships = true
	q.Groups = []string{"adm"}
	for _, c := range []struct {
		change ability.Memberships
		want   []ability.Group
	}{
		{ability.Memberships{Join: []string{"audio"}, All: []string{"audio"}, Append: true}, []ability.Group{adm, audio}},
		{ability.Memberships{Leave: []string{"adm"}, All: []string{"audio"}}, []ability.Group{audio}},
		{ability.Memberships{Leave: []string{"audio"}}, nil},
	} {
		changeUser(t, s, q, ability.UserChange{Groups: &c.change})
		assert.Equal(t, c.want, readUser(t, s.Tester, q).Memberships)
	}
}

func storesPasswords(t *testing.T, s target) {
	const hash = "$6$s`id`$\\'"
	q, _ := addUser(t, s, "secret", ability.NewUser{})
	for _, c := range []struct {
		change ability.UserChange
		want   string
	}{
		{ability.UserChange{Password: new("*")}, "*"},
		{ability.UserChange{Password: new(hash), Secret: true, Lock: new(true)}, "!" + hash},
		{ability.UserChange{Lock: new(true)}, "!" + hash},
		{ability.UserChange{Lock: new(false)}, hash},
	} {
		assert.Equal(t, c.want, changeUser(t, s, q, c.change).Shadow[pwHash])
	}
	assert.Nil(t, readUser(t, s.Tester, q).Shadow)
}

func makesHomes(t *testing.T, s target) {
	s.Apply(t, remote.Change{Op: remote.Mkdir, Path: "/srv/skeleton"})
	s.Write(t, "/srv/skeleton/.own", "text")
	home := &ability.NewHome{Skeleton: "/srv/skeleton", Umask: "027", Mode: "0750"}
	addUser(t, s, "early", ability.NewUser{MakeHome: home})
	q, _ := addUser(t, s, "late", ability.NewUser{})
	assert.True(t, changeUser(t, s, q, ability.UserChange{MakeHome: home}).HasHome)
	changeUser(t, s, q, ability.UserChange{MakeHome: &ability.NewHome{}})
	for _, name := range []string{"early", "late"} {
		dir := s.Stat(t, "/home/"+name)
		assert.Equal(t, []any{fs.ModeDir | 0o750, name, name}, []any{dir.Mode, dir.Owner, dir.Group})
		file := s.Stat(t, "/home/"+name+"/.own")
		assert.Equal(t, []string{"text", name}, []string{string(file.Content), file.Owner})
		assert.False(t, s.Stat(t, "/home/"+name+"/.profile").Exists)
	}
}

func makesKeys(t *testing.T, s target) {
	const file = "/home/keyed/.ssh/id"
	q, _ := addUser(t, s, "keyed", ability.NewUser{MakeHome: &ability.NewHome{}})
	q.KeyFile = ".ssh/id"
	assert.Equal(t, ability.UserKey{File: file}, readUser(t, s.Root, q).Key)

	change := ability.UserChange{Key: &ability.NewKey{Type: "ed25519", Comment: "a b"}}
	first := changeUser(t, s, q, change).Key
	assert.Regexp(t, `^ssh-ed25519 \S+ a b$`, first.Public)
	assert.Regexp(t, `^256 SHA256:\S+ a b \(ED25519\)$`, first.Fingerprint)
	private := s.Stat(t, file)
	assert.Equal(t, []any{fs.FileMode(0o600), "keyed"}, []any{private.Mode, private.Owner})
	assert.Empty(t, readUser(t, s.Tester, q).Key.Public)

	assert.Equal(t, first, changeUser(t, s, q, change).Key)
	change.Key.Replace = true
	assert.NotContains(t, []string{first.Public, ""}, changeUser(t, s, q, change).Key.Public)

	s.Apply(t, remote.Change{Op: remote.Remove, Path: file}, remote.Change{Op: remote.Symlink, Path: file + ".pub", From: "/etc/shadow"})
	assert.Equal(t, ability.UserKey{File: file, Exists: true}, readUser(t, s.Root, q).Key)
}

func stopsAtAFailure(t *testing.T, s target) {
	q, before := addUser(t, s, "half", ability.NewUser{MakeHome: &ability.NewHome{}})
	_, err := tryUser(t, s.Root, q, ability.UserChange{Modify: ability.UserFields{UID: new(0)}, Password: new("*")})
	assert.Equal(t, 4, contract.Rejection(t, err).Status)
	assert.Equal(t, before, readUser(t, s.Root, q))

	q.KeyFile = ".ssh/id"
	_, err = tryUser(t, s.Root, q, ability.UserChange{Password: new("*"), Key: &ability.NewKey{Type: "none"}})
	assert.ErrorContains(t, contract.Rejection(t, err), "none")
	assert.Equal(t, "*", readUser(t, s.Root, q).Shadow[pwHash])
}

func removesUsers(t *testing.T, s target) {
	for name, withHome := range map[string]bool{"tidy": true, "untidy": false} {
		q, _ := addUser(t, s, name, ability.NewUser{MakeHome: &ability.NewHome{}})
		removal := ability.UserChange{Remove: &ability.UserRemoval{Home: withHome}}
		assert.Nil(t, changeUser(t, s, q, removal).Passwd)
		assert.Equal(t, !withHome, s.Stat(t, "/home/"+name).Exists)
		assert.False(t, readGroup(t, s.Root, name).Exists)
	}
}

func changesGroups(t *testing.T, s target) {
	absent := ability.GroupState{Tools: ability.ShadowTools}
	assert.Equal(t, absent, readGroup(t, s.Root, "0"))
	assert.Equal(t, ability.GroupState{Tools: ability.ShadowTools, Exists: true}, readGroup(t, s.Tester, "root"))
	assert.Less(t, changeGroup(t, s, "low", ability.GroupChange{Add: true, System: true}).GID, 1000)
	assert.Equal(t, 3000, changeGroup(t, s, "crew", ability.GroupChange{Add: true, GIDMin: new(3000), GIDMax: new(3099)}).GID)

	_, err := tryGroup(t, s.Root, "low", ability.GroupChange{GID: new(3000)})
	assert.Equal(t, 4, contract.Rejection(t, err).Status)
	assert.Equal(t, 3000, changeGroup(t, s, "low", ability.GroupChange{GID: new(3000), NonUnique: true}).GID)
	assert.Equal(t, absent, changeGroup(t, s, "low", ability.GroupChange{Remove: true}))

	addUser(t, s, "sailor", ability.NewUser{Group: &ability.Group{Name: "crew", GID: 3000}})
	_, err = tryGroup(t, s.Root, "crew", ability.GroupChange{Remove: true})
	assert.Equal(t, 8, contract.Rejection(t, err).Status)
	assert.Equal(t, absent, changeGroup(t, s, "crew", ability.GroupChange{Remove: true, Force: true}))
}

func needsRoot(t *testing.T, s target) {
	q, before := addUser(t, s, "victim", ability.NewUser{})
	for _, change := range []ability.UserChange{
		{Remove: &ability.UserRemoval{}},
		{Modify: ability.UserFields{Shell: new("/bin/bash")}},
		{Groups: &ability.Memberships{Join: []string{"adm"}, Append: true}},
		{MakeHome: &ability.NewHome{}},
		{Password: new("$6$a$b"), Secret: true},
		{Password: new("*")},
		{Aging: ability.Aging{Min: new(1)}},
	} {
		_, err := tryUser(t, s.Tester, q, change)
		assert.NotZero(t, contract.Rejection(t, err).Status, "%+v", change)
	}
	assert.Equal(t, before, readUser(t, s.Root, q))

	_, err := tryUser(t, s.Tester, ability.UserQuery{Name: "new"}, ability.UserChange{Add: &ability.NewUser{}})
	assert.ErrorContains(t, contract.Rejection(t, err), "Permission denied")
	_, err = tryGroup(t, s.Tester, "new", ability.GroupChange{Add: true})
	assert.ErrorContains(t, contract.Rejection(t, err), "Permission denied")
	assert.False(t, readGroup(t, s.Root, "new").Exists)
}
