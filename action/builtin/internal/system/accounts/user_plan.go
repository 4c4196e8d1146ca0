package accounts

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
)

//go:embed user.sh
var userScript string

var userFunctions = scratch.Functions + userScript

func (j *userJob) plan() error {
	if j.State == option.Absent {
		j.planRemoval()
		return nil
	}
	groups, err := j.wantedGroups()
	if err != nil {
		return err
	}
	if j.passwd == nil {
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
	if j.passwd == nil {
		return
	}
	j.Note("state", option.Present, option.Absent)
	argv := system.Flags{"userdel"}
	if j.busyBox { // Its deluser does not ask whether the account is in use.
		argv = system.Flags{"deluser"}
		argv.When(j.Remove, "--remove-home")
	} else {
		argv.When(j.Force, "-f")
		argv.When(j.Remove, "-r")
		argv = append(argv, "--")
	}
	j.Run(append(argv, j.Name)...)
}

// group returns the name and id of a group that was looked up by either.
func (j *userJob) group(key string) (name, id string) {
	if fields := strings.Split(j.said.Text("group "+key), ":"); len(fields) > 2 {
		return fields[0], fields[2]
	}
	return "", ""
}

// wantedGroups returns the names of Groups, sorted, once it knows that they and Group exist.
func (j *userJob) wantedGroups() (names []string, _ error) {
	if j.Append && j.Groups == nil {
		j.Warn("append does nothing without groups")
	}
	for i, key := range append([]string{j.Group}, j.Groups...) {
		name, _ := j.group(key)
		if name == "" && key != "" {
			return nil, fmt.Errorf("Group %s does not exist", key)
		} else if i > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (j *userJob) planCreation(groups []string) error {
	if j.busyBox {
		return j.planBusyBoxCreation(groups)
	}
	argv := system.Flags{"useradd"}
	argv.Number("-u", "", j.UID)
	argv.When(j.UID != nil && j.NonUnique, "-o")
	argv.When(j.System, "-r")
	argv.Number("-K", "UID_MIN=", j.UIDMin)
	argv.Number("-K", "UID_MAX=", j.UIDMax)
	argv.Text("-Z", j.SEUser)
	argv.Text("-g", j.Group)
	namesake, _ := j.group(j.Name)
	argv.When(j.Group == "" && namesake != "", "-N") // Or useradd would try to make that group.
	argv.Text("-G", strings.Join(groups, ","))
	if j.Comment != nil {
		argv.Text("-c", *j.Comment)
	}
	argv.Text("-d", j.Home)
	argv.Text("-s", j.Shell)
	argv.When(!option.OrTrue(j.CreateHome), "-M")
	if option.OrTrue(j.CreateHome) {
		argv = append(argv, "-m")
		argv.Text("-k", j.Skeleton)
		argv.When(j.Umask != "", "-K", "UMASK="+j.Umask, "-K", "HOME_MODE="+j.homeMode())
	}
	j.Run(append(argv, "--", j.Name)...)
	return nil
}

// homeMode is the mode that Umask gives, or empty.
func (u User) homeMode() string {
	mask, err := strconv.ParseUint(u.Umask, 8, 32)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("0%o", 0o777&^mask)
}

func (j *userJob) planBusyBoxCreation(groups []string) error {
	argv := system.Flags{"adduser", "-D", "-H", "-g", *cmp.Or(j.Comment, new(""))}
	argv.Number("-u", "", j.UID)
	argv.When(j.System, "-S")
	primary, _ := j.group(cmp.Or(j.Group, j.Name))
	argv.Text("-G", primary)
	argv.Text("-h", j.Home)
	argv.Text("-s", j.Shell)
	j.Run(append(argv, "--", j.Name)...)
	for _, group := range groups {
		j.Run("addgroup", "--", j.Name, group)
	}
	if option.OrTrue(j.CreateHome) {
		j.planHome()
	}
	return refuseOnBusyBox("user", map[string]bool{
		"non_unique": j.NonUnique, "uid_min": j.UIDMin != nil, "uid_max": j.UIDMax != nil, "seuser": j.SEUser != "",
	})
}

func (j *userJob) planHome() {
	j.Call("make_home", j.Name, cmp.Or(j.Skeleton, "/etc/skel"), j.homeMode())
}

func (j *userJob) planChanges(groups []string) error {
	var flags system.Flags
	changing := map[string]bool{}
	set := func(option, flag string, field int, want string, more ...string) {
		if want != j.passwd[field] {
			changing[option] = true
			j.Note(option, j.passwd[field], want)
			flags = append(append(flags, flag, want), more...)
		}
	}
	var unique, move system.Flags
	unique.When(j.NonUnique, "-o")
	move.When(j.MoveHome, "-m")
	_, gid := j.group(j.Group)
	set("uid", "-u", pwUID, strconv.Itoa(*cmp.Or(j.UID, new(accountID(j.passwd[pwUID])))), unique...)
	set("group", "-g", pwGID, cmp.Or(gid, j.passwd[pwGID]))
	set("comment", "-c", pwComment, *cmp.Or(j.Comment, &j.passwd[pwComment]))
	set("home", "-d", pwHome, cmp.Or(j.Home, j.passwd[pwHome]), move...)
	set("shell", "-s", pwShell, cmp.Or(j.Shell, j.passwd[pwShell]))
	flags = append(flags, j.planGroups(groups)...)
	if len(flags) > 0 {
		j.Run(slices.Concat([]string{"usermod"}, flags, []string{"--", j.Name})...)
	}
	if option.OrTrue(j.CreateHome) && !j.said.Has("home") {
		j.Note("home directory", option.Absent, option.Present)
		j.planHome()
	}
	if j.busyBox {
		return refuseOnBusyBox("user", changing)
	}
	return nil
}

// planGroups returns usermod's flags for the memberships, or with BusyBox plans them itself.
func (j *userJob) planGroups(want []string) system.Flags {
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
		return nil
	}
	j.Note("groups", strings.Join(have, ","), strings.Join(append(without(have, leave), join...), ","))
	switch {
	case j.busyBox:
		for _, group := range join {
			j.Run("addgroup", "--", j.Name, group)
		}
		for _, group := range leave {
			j.Run("delgroup", j.Name, group)
		}
		return nil
	case j.Append:
		return system.Flags{"-a", "-G", strings.Join(join, ",")}
	}
	return system.Flags{"-G", strings.Join(want, ",")}
}

// memberships lists the groups that name the account. BusyBox's adduser names it
// in its primary group too, which therefore counts there only if it is wanted.
func (j *userJob) memberships(want []string) (names []string) {
	for _, line := range j.said.Lines("groups") {
		fields := strings.Split(line, ":")
		if len(fields) < 4 || j.busyBox && fields[2] == j.passwd[pwGID] && !slices.Contains(want, fields[0]) {
			continue
		}
		if slices.Contains(strings.Split(fields[3], ","), j.Name) {
			names = append(names, fields[0])
		}
	}
	return names
}

func (u User) keyFile() string { return cmp.Or(u.SSHKeyFile, ".ssh/id_"+cmp.Or(u.SSHKeyType, "rsa")) }

func (j *userJob) planKey() {
	if !j.GenerateSSHKey || j.passwd != nil && j.said.Has("has_key") && !j.Force {
		return
	}
	j.Note("ssh key", map[bool]string{true: "(old)", false: "absent"}[j.said.Has("has_key")], "(new)")
	argv := system.Flags{"make_key", j.Name, j.keyFile(), strconv.FormatBool(j.Force), "-t", cmp.Or(j.SSHKeyType, "rsa")}
	argv.When(j.SSHKeyBits > 0, "-b", strconv.Itoa(j.SSHKeyBits))
	argv.Text("-C", j.SSHKeyComment)
	if j.SSHKeyPassphrase == "" {
		j.Call(append(argv, "-N", "")...)
	} else {
		j.Feed(quote.Words(argv...), j.SSHKeyPassphrase, j.SSHKeyPassphrase)
	}
}
