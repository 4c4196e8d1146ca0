package accounts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/internal/run/ability"
)

// plan fills in the change, and notes each part of it.
func (j *userJob) plan() error {
	if j.State == option.Absent {
		j.planRemoval()
		return nil
	}
	groups, err := j.wantedGroups()
	if err != nil {
		return err
	}
	if j.seen.Passwd == nil {
		err = j.planCreation(groups)
	} else {
		err = j.planChanges(groups)
	}
	j.planPassword()
	if err == nil {
		err = j.planAging()
	}
	j.planKey()
	return err
}

func (j *userJob) planRemoval() {
	if j.seen.Passwd != nil {
		j.Note("state", option.Present, option.Absent)
		j.change.Remove = &ability.UserRemoval{Home: j.Remove, Force: j.Force}
	}
}

// wantedGroups returns the names of Groups, sorted, once it knows that they and Group exist.
func (j *userJob) wantedGroups() (names []string, _ error) {
	if j.Append && j.Groups == nil {
		j.Warn("append does nothing without groups")
	}
	for i, key := range append([]string{j.Group}, j.Groups...) {
		group, exists := j.seen.Groups[key]
		if !exists && key != "" {
			return nil, fmt.Errorf("Group %s does not exist", key)
		} else if i > 0 {
			names = append(names, group.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (j *userJob) planCreation(groups []string) error {
	user := &ability.NewUser{
		UID: j.UID, UIDMin: j.UIDMin, UIDMax: j.UIDMax, NonUnique: j.NonUnique, System: j.System,
		Groups: groups, Comment: *cmp.Or(j.Comment, new("")), Home: j.Home, Shell: j.Shell, SEUser: j.SEUser,
	}
	if group, given := j.seen.Groups[j.Group]; given {
		user.Group = &group
	} else {
		_, user.HasNamesake = j.seen.Groups[j.Name]
	}
	if option.OrTrue(j.CreateHome) {
		user.MakeHome = j.newHome()
	}
	j.change.Add = user
	return refuseOnBusyBox("user", j.seen.Tools, map[string]bool{
		"non_unique": j.NonUnique, "uid_min": j.UIDMin != nil, "uid_max": j.UIDMax != nil, "seuser": j.SEUser != "",
	})
}

func (u User) newHome() *ability.NewHome {
	home := &ability.NewHome{Skeleton: u.Skeleton, Umask: u.Umask}
	if mask, err := strconv.ParseUint(u.Umask, 8, 32); err == nil {
		home.Mode = fmt.Sprintf("0%o", 0o777&^mask)
	}
	return home
}

func (j *userJob) planChanges(groups []string) error {
	changing := map[string]bool{}
	differs := func(option string, field int, want string) bool {
		have := j.seen.Passwd[field]
		if want != have {
			changing[option] = true
			j.Note(option, have, want)
		}
		return want != have
	}
	fields := &j.change.Modify
	if j.UID != nil && differs("uid", pwUID, strconv.Itoa(*j.UID)) {
		fields.UID = j.UID
		fields.NonUnique = j.NonUnique
	}
	if group, given := j.seen.Groups[j.Group]; given && differs("group", pwGID, strconv.Itoa(group.GID)) {
		fields.GID = &group.GID
	}
	if j.Comment != nil && differs("comment", pwComment, *j.Comment) {
		fields.Comment = j.Comment
	}
	if j.Home != "" && differs("home", pwHome, j.Home) {
		fields.Home = &j.Home
		fields.MoveHome = j.MoveHome
	}
	if j.Shell != "" && differs("shell", pwShell, j.Shell) {
		fields.Shell = &j.Shell
	}
	j.planGroups(groups)
	if option.OrTrue(j.CreateHome) && !j.seen.HasHome {
		j.Note("home directory", option.Absent, option.Present)
		j.change.MakeHome = j.newHome()
	}
	return refuseOnBusyBox("user", j.seen.Tools, changing)
}

func (j *userJob) planGroups(want []string) {
	have := j.memberships(want)
	without := func(all, some []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
	}
	join := without(want, have)
	leave := without(have, want)
	if j.Append {
		leave = nil
	}
	if len(join)+len(leave) == 0 {
		return
	}
	j.Note("groups", strings.Join(have, ","), strings.Join(append(without(have, leave), join...), ","))
	j.change.Groups = &ability.Memberships{Join: join, Leave: leave, All: want, Append: j.Append}
}

// memberships lists the groups that name the account. BusyBox's adduser names it
// in its primary group too, which therefore counts there only if it is wanted.
func (j *userJob) memberships(want []string) (names []string) {
	for _, group := range j.seen.Memberships {
		isPrimary := group.GID == accountID(j.seen.Passwd[pwGID])
		if j.seen.Tools != ability.BusyBoxTools || !isPrimary || slices.Contains(want, group.Name) {
			names = append(names, group.Name)
		}
	}
	return names
}

func (u User) keyType() string { return cmp.Or(u.SSHKeyType, "rsa") }

func (j *userJob) planKey() {
	if !j.GenerateSSHKey || j.seen.Passwd != nil && j.seen.Key.Exists && !j.Force {
		return
	}
	j.Note("ssh key", map[bool]string{true: "(old)", false: "absent"}[j.seen.Key.Exists], "(new)")
	j.change.Key = &ability.NewKey{
		Type: j.keyType(), Bits: j.SSHKeyBits, Comment: j.SSHKeyComment, Passphrase: j.SSHKeyPassphrase, Replace: j.Force,
	}
}
