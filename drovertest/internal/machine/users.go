package machine

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/run/ability"
)

// A userEdit is the change of one user. Each of its steps is a program of its own, which saves what it did.
type userEdit struct {
	*turn
	*accountFiles
	name string
	// login is the user that the link belongs to, who therefore has processes.
	login string
}

// ChangeUser implements [ability.Accounts].
func (s Session) ChangeUser(ctx context.Context, q ability.UserQuery, c ability.UserChange) (ability.UserState, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return ability.UserState{}, err
	}
	defer t.end()
	program := "usermod"
	if c.Add != nil {
		program = "useradd"
	} else if c.Remove != nil {
		program = "userdel"
	}
	e := userEdit{turn: t, accountFiles: readAccounts(t.root), name: q.Name, login: s.Login}
	if err := e.apply(c, q.KeyFile); err != nil {
		return ability.UserState{}, err
	}
	t.record(program, q.Name)
	q.Groups = nil
	q.Memberships = false
	return t.userState(q), nil
}

func (e userEdit) apply(c ability.UserChange, keyFile string) (err error) {
	switch {
	case c.Add != nil:
		err = e.add(*c.Add)
	case e.users.named(e.name) == nil:
		return reject(6, "user '%s' does not exist", e.name)
	case c.Remove != nil:
		return e.remove(*c.Remove)
	default:
		err = e.modify(c.Modify, c.Groups)
	}
	if err == nil && c.MakeHome != nil {
		err = e.makeHome(*c.MakeHome, 1)
	}
	if err == nil {
		err = e.changeShadow(c)
	}
	if err == nil && c.Key != nil {
		err = e.makeKey(keyFile, *c.Key)
	}
	return err
}

// lock refuses all but root. A program has checked its arguments by then.
func (e userEdit) lock(program string) error {
	if e.user.IsRoot() {
		return nil
	}
	return reject(1, "%[1]s: Permission denied.\n%[1]s: cannot lock /etc/passwd; try again later.", program)
}

// checkFields refuses what passwd cannot hold.
func checkFields(program string, f ability.UserFields) error {
	breaks := func(text string) bool { return strings.ContainsAny(text, ":\n") }
	switch {
	case f.UID != nil && *f.UID < 0:
		return reject(3, "%s: invalid user ID '%d'", program, *f.UID)
	case f.Comment != nil && breaks(*f.Comment):
		return reject(3, "%s: invalid %s '%s'", program, map[string]string{"useradd": "comment", "usermod": "field"}[program], *f.Comment)
	case f.Home != nil && (breaks(*f.Home) || !strings.HasPrefix(*f.Home, "/")):
		return reject(3, "%s: invalid home directory '%s'", program, *f.Home)
	case f.Shell != nil && (breaks(*f.Shell) || !strings.HasPrefix(*f.Shell, "/") && !strings.HasPrefix(*f.Shell, "*")):
		return reject(3, "%s: invalid shell '%s'", program, *f.Shell)
	}
	return nil
}

func (e userEdit) add(u ability.NewUser) error {
	u.Shell = cmp.Or(u.Shell, e.setting("SHELL", "/bin/sh"))
	if u.SEUser != "" {
		return reject(3, "useradd: -Z requires SELinux enabled kernel")
	}
	if err := checkFields("useradd", ability.UserFields{UID: u.UID, Comment: &u.Comment, Home: new(cmp.Or(u.Home, "/home")), Shell: &u.Shell}); err != nil {
		return err
	}
	u.Home = cmp.Or(u.Home, "/home/"+e.name)
	uid, found := e.idRange("UID", u.System, u.UIDMin, u.UIDMax).free(e.users)
	switch {
	case !accountName.MatchString(e.name):
		return reject(3, "useradd: invalid user name '%s': use --badname to ignore", e.name)
	case e.users.named(e.name) != nil:
		return reject(9, "useradd: user '%s' already exists", e.name)
	case u.Group == nil && !u.HasNamesake && e.groups.named(e.name) != nil:
		return reject(9, "useradd: group %s exists - if you want to add this user to that group, use -g.", e.name)
	case !e.user.IsRoot() && len(u.Groups) > 0:
		return reject(10, "useradd: Permission denied.\nuseradd: cannot lock /etc/group; try again later.")
	case !e.user.IsRoot():
		return e.lock("useradd")
	case u.UID == nil && !found:
		return reject(4, "useradd: Can't get unique UID (no more available UIDs)")
	case u.UID == nil:
	case e.users.numbered(*u.UID) != nil && !u.NonUnique:
		return reject(4, "useradd: UID %d is not unique", *u.UID)
	default:
		uid = *u.UID
	}
	gid, err := e.primaryGroup(u, uid)
	if err != nil {
		return err
	}
	e.users = append(e.users, entry{e.name, "x", strconv.Itoa(uid), gid, u.Comment, u.Home, u.Shell})
	e.shadow = append(e.shadow, e.newShadow(u.System))
	e.setGroups(ability.Memberships{Join: u.Groups})
	if err := e.save(); err != nil || u.MakeHome == nil {
		return err
	}
	return e.makeHome(*u.MakeHome, 12)
}

// primaryGroup returns the number of a new user's group, which it makes if need be.
func (e userEdit) primaryGroup(u ability.NewUser, uid int) (string, error) {
	switch {
	case u.Group != nil:
		return strconv.Itoa(u.Group.GID), nil
	case u.HasNamesake:
		return e.setting("GROUP", "100"), nil
	}
	group := ability.GroupChange{System: u.System}
	if e.idRange("GID", u.System, nil, nil).has(uid) && e.groups.numbered(uid) == nil {
		group.GID = &uid
	}
	if err := e.addGroup(e.name, group); err != nil {
		return "", err
	}
	return e.groups.named(e.name)[fieldID], nil
}

func (e userEdit) newShadow(system bool) entry {
	shadow := entry{e.name, "!", today(), "", "", "", "", "", ""}
	if !system {
		shadow[spMin] = e.setting("PASS_MIN_DAYS", "")
		shadow[spMax] = e.setting("PASS_MAX_DAYS", "")
		shadow[spWarn] = e.setting("PASS_WARN_AGE", "")
	}
	return shadow
}

// today counts days as shadow does.
func today() string {
	return strconv.FormatInt(time.Now().Unix()/int64((24*time.Hour).Seconds()), 10)
}

func (e userEdit) setGroups(m ability.Memberships) {
	for _, group := range e.groups {
		if name := group[fieldName]; slices.Contains(m.Join, name) || slices.Contains(m.Leave, name) {
			group.setMember(e.name, slices.Contains(m.Join, name))
		}
	}
}

// checkIdle refuses a user who has a process. Only root sees those of others.
func (e userEdit) checkIdle(program string) error {
	if e.name == e.user.Name || e.user.IsRoot() && (e.name == "root" || e.name == e.login || e.runsUnit(e.name)) {
		return reject(8, "%s: user %s is currently used by process 1", program, e.name)
	}
	return nil
}

func (e userEdit) modify(f ability.UserFields, groups *ability.Memberships) error {
	if f == (ability.UserFields{}) && groups == nil {
		return nil
	}
	if err := checkFields("usermod", f); err != nil {
		return err
	}
	if f.UID != nil && e.users.numbered(*f.UID) != nil && !f.NonUnique {
		return reject(4, "usermod: UID '%d' already exists", *f.UID)
	}
	if err := e.checkIdle("usermod"); err != nil && (f.UID != nil || f.Home != nil) {
		return err
	}
	if err := e.lock("usermod"); err != nil {
		return err
	}
	user := e.users.named(e.name)
	was := slices.Clone(user)
	setField(user, fieldID, f.UID)
	setField(user, pwGID, f.GID)
	user[pwComment] = *cmp.Or(f.Comment, &was[pwComment])
	user[pwHome] = *cmp.Or(f.Home, &was[pwHome])
	user[pwShell] = *cmp.Or(f.Shell, &was[pwShell])
	if groups != nil {
		e.setGroups(*groups)
	}
	err := e.save()
	if err == nil && f.MoveHome {
		err = e.moveHome(was[pwHome], user[pwHome])
	}
	if err == nil && (f.UID != nil || f.GID != nil) {
		err = e.handOverHome(was, user)
	}
	return err
}

// setField stores a number, unless it is nil. A negative one leaves the field empty.
func setField(e entry, field int, n *int) {
	switch {
	case n == nil:
	case *n < 0:
		e[field] = ""
	default:
		e[field] = strconv.Itoa(*n)
	}
}

func (e userEdit) changeShadow(c ability.UserChange) error {
	if c.Password == nil && c.Lock == nil && c.Aging == (ability.Aging{}) {
		return nil
	}
	if c.Password == nil && c.Lock == nil && !e.user.IsRoot() {
		return reject(1, "chage: Permission denied.")
	}
	program := "usermod"
	if c.Password != nil && c.Secret {
		program = "chpasswd"
	}
	if err := e.lock(program); err != nil {
		return err
	}
	if e.shadow.named(e.name) == nil {
		e.shadow = append(e.shadow, e.newShadow(true))
	}
	shadow := e.shadow.named(e.name)
	if c.Password != nil {
		shadow[spHash] = *c.Password
		shadow[spChanged] = today()
	}
	switch hash := strings.TrimPrefix(shadow[spHash], "!"); {
	case c.Lock == nil:
	case *c.Lock:
		shadow[spHash] = "!" + hash
	case hash != "": // An empty one would let anybody in.
		shadow[spHash] = hash
	}
	setField(shadow, spExpires, c.Aging.Expires)
	setField(shadow, spMin, c.Aging.Min)
	setField(shadow, spMax, c.Aging.Max)
	setField(shadow, spWarn, c.Aging.Warn)
	setField(shadow, spInactive, c.Aging.Inactive)
	return e.save()
}

func (e userEdit) remove(r ability.UserRemoval) error {
	if err := e.checkIdle("userdel"); err != nil && !r.Force {
		return err
	}
	if err := e.lock("userdel"); err != nil {
		return err
	}
	user := e.users.named(e.name)
	e.users.remove(e.name)
	e.shadow.remove(e.name)
	for _, group := range e.groups {
		group.setMember(e.name, false)
	}
	// The user's own group goes too, unless somebody else needs it.
	own := e.groups.named(e.name)
	if own != nil && own[fieldID] == user[pwGID] && own[grMembers] == "" && (r.Force || e.users.find(pwGID, user[pwGID]) == nil) {
		e.groups.remove(e.name)
	}
	if err := e.save(); err != nil || !r.Home {
		return err
	}
	return e.removeHome(user, r.Force)
}
