package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/drovertest/internal/memfs"
)

// The fields of passwd(5), group(5) and shadow(5). Each entry starts with a name, and in the first two a number is third.
const (
	fieldName, fieldID                      = 0, 2
	pwGID, pwComment, pwHome, pwShell       = 3, 4, 5, 6
	grMembers                               = 3
	spHash, spChanged, spMin, spMax         = 1, 2, 3, 4
	spWarn, spInactive, spExpires           = 5, 6, 7
	passwdFields, groupFields, shadowFields = 7, 4, 9
)

// An entry is the fields of one line.
type entry []string

func (e entry) id() int { return number(e[fieldID]) }

func (e entry) members() []string {
	return strings.FieldsFunc(e[grMembers], func(r rune) bool { return r == ',' })
}

// setMember adds a user to a group's members, or takes the user out.
func (e entry) setMember(user string, member bool) {
	members := e.members()
	if slices.Contains(members, user) == member {
		return
	}
	members = slices.DeleteFunc(members, func(name string) bool { return name == user })
	if member {
		members = append(members, user)
	}
	e[grMembers] = strings.Join(members, ",")
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// A database is a file of entries. Its other lines are dropped when it is written.
type database []entry

func readDatabase(files memfs.View, name string, fields int) (db database) {
	text, _ := files.ReadFile(name) // One that cannot be read has no entries.
	for line := range strings.SplitSeq(text, "\n") {
		if e := strings.Split(line, ":"); len(e) == fields {
			db = append(db, e)
		}
	}
	return db
}

func (db database) lines() []string {
	lines := make([]string, len(db))
	for i, e := range db {
		lines[i] = strings.Join(e, ":")
	}
	return lines
}

// find returns the first entry with that value in a field, or nil. A change to it shows in db.
func (db database) find(field int, value string) entry {
	if i := slices.IndexFunc(db, func(e entry) bool { return e[field] == value }); i >= 0 {
		return db[i]
	}
	return nil
}

func (db database) named(name string) entry { return db.find(fieldName, name) }

func (db database) numbered(id int) entry { return db.find(fieldID, strconv.Itoa(id)) }

// lookUp takes a key of digits for a number, as getent does.
func (db database) lookUp(key string) entry {
	if id, err := strconv.Atoi(key); err == nil {
		return db.numbered(id)
	}
	return db.named(key)
}

func (db *database) remove(name string) {
	*db = slices.DeleteFunc(*db, func(e entry) bool { return e[fieldName] == name })
}

// accountFiles are a machine's account databases, as they were read.
type accountFiles struct {
	files                 memfs.View
	users, groups, shadow database
}

// readAccounts reads what the view's user may.
func readAccounts(files memfs.View) *accountFiles {
	return &accountFiles{
		files:  files,
		users:  readDatabase(files, "/etc/passwd", passwdFields),
		groups: readDatabase(files, "/etc/group", groupFields),
		shadow: readDatabase(files, "/etc/shadow", shadowFields),
	}
}

func (a *accountFiles) save() (err error) {
	for name, db := range map[string]database{"/etc/passwd": a.users, "/etc/group": a.groups, "/etc/shadow": a.shadow} {
		err = cmp.Or(err, a.files.WriteFile(name, strings.Join(db.lines(), "\n")+"\n", remote.Attrs{}))
	}
	return err
}

// memberships returns the groups that list a user.
func (a *accountFiles) memberships(user string) (groups database) {
	for _, group := range a.groups {
		if slices.Contains(group.members(), user) {
			groups = append(groups, group)
		}
	}
	return groups
}

func (a *accountFiles) identify(name string) (memfs.User, error) {
	e := a.users.named(name)
	if e == nil {
		return memfs.User{}, fmt.Errorf("unknown user %s", name)
	}
	user := memfs.User{Name: name, UID: e.id(), GID: number(e[pwGID]), Home: e[pwHome], Dir: e[pwHome]}
	for _, group := range a.memberships(name) {
		user.Groups = append(user.Groups, group.id())
	}
	return user, nil
}

// setting returns a value of login.defs, or of useradd's defaults.
func (a *accountFiles) setting(name, otherwise string) string {
	for _, file := range []string{"/etc/login.defs", "/etc/default/useradd"} {
		text, _ := a.files.ReadFile(file) // A missing file sets nothing.
		for line := range strings.Lines(text) {
			if words := strings.Fields(strings.Replace(line, "=", " ", 1)); len(words) > 1 && words[0] == name {
				otherwise = words[1]
			}
		}
	}
	return otherwise
}

// An idRange is where a new account's number comes from.
type idRange struct {
	lowest, highest int
	// system accounts are numbered downwards.
	system bool
}

// idRange takes its defaults from the settings for kind, which is "UID" or "GID".
func (a *accountFiles) idRange(kind string, system bool, lowest, highest *int) idRange {
	r := idRange{
		lowest:  *cmp.Or(lowest, new(number(a.setting(kind+"_MIN", "1000")))),
		highest: *cmp.Or(highest, new(number(a.setting(kind+"_MAX", "60000")))),
	}
	if !system {
		return r
	}
	return idRange{
		lowest:  number(a.setting("SYS_"+kind+"_MIN", "101")),
		highest: number(a.setting("SYS_"+kind+"_MAX", strconv.Itoa(r.lowest-1))),
		system:  true,
	}
}

func (r idRange) has(id int) bool { return r.lowest <= id && id <= r.highest }

// free returns the number beyond all that db has in the range or, if there is no room there, the first that is free.
func (r idRange) free(db database) (int, bool) {
	first, step := r.lowest, 1
	if r.system {
		first, step = r.highest, -1
	}
	beyond := first
	for _, e := range db {
		if r.has(e.id()) && (e.id()-beyond)*step >= 0 {
			beyond = e.id() + step
		}
	}
	if r.has(beyond) {
		return beyond, true
	}
	for id := first; r.has(id); id += step {
		if db.numbered(id) == nil {
			return id, true
		}
	}
	return 0, false
}
