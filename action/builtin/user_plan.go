package builtin

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
)

//go:embed user.sh
var userScript string

var userFunctions = scratch.Functions + userScript

func (j *userJob) plan() error {
	if j.State == Absent {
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
	j.note("state", Present, Absent)
	argv := sysFlags{"userdel"}
	if j.busyBox { // Its deluser does not ask whether the account is in use.
		argv = sysFlags{"deluser"}
		argv.when(j.Remove, "--remove-home")
	} else {
		argv.when(j.Force, "-f")
		argv.when(j.Remove, "-r")
		argv = append(argv, "--")
	}
	j.run(append(argv, j.Name)...)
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
		j.warn("append does nothing without groups")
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
	argv := sysFlags{"useradd"}
	argv.number("-u", "", j.UID)
	argv.when(j.UID != nil && j.NonUnique, "-o")
	argv.when(j.System, "-r")
	argv.number("-K", "UID_MIN=", j.UIDMin)
	argv.number("-K", "UID_MAX=", j.UIDMax)
	argv.text("-Z", j.SEUser)
	argv.text("-g", j.Group)
	namesake, _ := j.group(j.Name)
	argv.when(j.Group == "" && namesake != "", "-N") // Or useradd would try to make that group.
	argv.text("-G", strings.Join(groups, ","))
	if j.Comment != nil {
		argv.text("-c", *j.Comment)
	}
	argv.text("-d", j.Home)
	argv.text("-s", j.Shell)
	argv.when(!option.OrTrue(j.CreateHome), "-M")
	if option.OrTrue(j.CreateHome) {
		argv = append(argv, "-m")
		argv.text("-k", j.Skeleton)
		argv.when(j.Umask != "", "-K", "UMASK="+j.Umask, "-K", "HOME_MODE="+j.homeMode())
	}
	j.run(append(argv, "--", j.Name)...)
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
	argv := sysFlags{"adduser", "-D", "-H", "-g", *cmp.Or(j.Comment, new(""))}
	argv.number("-u", "", j.UID)
	argv.when(j.System, "-S")
	primary, _ := j.group(cmp.Or(j.Group, j.Name))
	argv.text("-G", primary)
	argv.text("-h", j.Home)
	argv.text("-s", j.Shell)
	j.run(append(argv, "--", j.Name)...)
	for _, group := range groups {
		j.run("addgroup", "--", j.Name, group)
	}
	if option.OrTrue(j.CreateHome) {
		j.planHome()
	}
	return refuseOnBusyBox(j.User, map[string]bool{
		"non_unique": j.NonUnique, "uid_min": j.UIDMin != nil, "uid_max": j.UIDMax != nil, "seuser": j.SEUser != "",
	})
}

func (j *userJob) planHome() {
	j.call("make_home", j.Name, cmp.Or(j.Skeleton, "/etc/skel"), j.homeMode())
}

func (j *userJob) planChanges(groups []string) error {
	var flags sysFlags
	changing := map[string]bool{}
	set := func(option, flag string, field int, want string, more ...string) {
		if want != j.passwd[field] {
			changing[option] = true
			j.note(option, j.passwd[field], want)
			flags = append(append(flags, flag, want), more...)
		}
	}
	var unique, move sysFlags
	unique.when(j.NonUnique, "-o")
	move.when(j.MoveHome, "-m")
	_, gid := j.group(j.Group)
	set("uid", "-u", pwUID, strconv.Itoa(*cmp.Or(j.UID, new(accountID(j.passwd[pwUID])))), unique...)
	set("group", "-g", pwGID, cmp.Or(gid, j.passwd[pwGID]))
	set("comment", "-c", pwComment, *cmp.Or(j.Comment, &j.passwd[pwComment]))
	set("home", "-d", pwHome, cmp.Or(j.Home, j.passwd[pwHome]), move...)
	set("shell", "-s", pwShell, cmp.Or(j.Shell, j.passwd[pwShell]))
	if flags = append(flags, j.planGroups(groups)...); len(flags) > 0 {
		j.run(slices.Concat([]string{"usermod"}, flags, []string{"--", j.Name})...)
	}
	if option.OrTrue(j.CreateHome) && !j.said.Has("home") {
		j.note("home directory", Absent, Present)
		j.planHome()
	}
	if j.busyBox {
		return refuseOnBusyBox(j.User, changing)
	}
	return nil
}

// planGroups returns usermod's flags for the memberships, or with BusyBox plans them itself.
func (j *userJob) planGroups(want []string) sysFlags {
	have := j.memberships(want)
	without := func(all, some []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
	}
	join, leave := without(want, have), without(have, want)
	if j.Append {
		leave = nil
	}
	if len(join)+len(leave) == 0 {
		return nil
	}
	j.note("groups", strings.Join(have, ","), strings.Join(append(without(have, leave), join...), ","))
	switch {
	case j.busyBox:
		for _, group := range join {
			j.run("addgroup", "--", j.Name, group)
		}
		for _, group := range leave {
			j.run("delgroup", j.Name, group)
		}
		return nil
	case j.Append:
		return sysFlags{"-a", "-G", strings.Join(join, ",")}
	}
	return sysFlags{"-G", strings.Join(want, ",")}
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
	j.note("ssh key", map[bool]string{true: "(old)", false: "absent"}[j.said.Has("has_key")], "(new)")
	argv := sysFlags{"make_key", j.Name, j.keyFile(), strconv.FormatBool(j.Force), "-t", cmp.Or(j.SSHKeyType, "rsa")}
	argv.when(j.SSHKeyBits > 0, "-b", strconv.Itoa(j.SSHKeyBits))
	argv.text("-C", j.SSHKeyComment)
	if j.SSHKeyPassphrase == "" {
		j.call(append(argv, "-N", "")...)
	} else {
		j.feed(quote.Words(argv...), j.SSHKeyPassphrase, j.SSHKeyPassphrase)
	}
}
