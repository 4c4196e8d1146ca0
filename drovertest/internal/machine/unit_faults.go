package machine

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/drovertest/internal/memfs"
)

// missingEnvironment returns an EnvironmentFile that must exist and does not, or "".
func (t *turn) missingEnvironment(u unit) string {
	files := u.values("Service", "EnvironmentFile")
	if i := slices.IndexFunc(files, t.isMissing); i >= 0 {
		return files[i]
	}
	return ""
}

// startFault says why a unit fails at once, if it does, and whether the caller of systemctl gets to know.
// For a simple service systemd reports success as soon as it has a process.
func (t *turn) startFault(u unit) (cause string, noticed bool) {
	if file := t.missingEnvironment(u); file != "" {
		return "Its EnvironmentFile " + file + " is missing", true
	}
	before := len(u.values("Service", "ExecStartPre")) > 0
	noticed = before || u.serviceType() != "simple" && u.serviceType() != "idle"
	switch cause := t.processFault(u); {
	case cause != "":
		return cause, noticed
	case u.runsFalse("ExecStartPre"):
		return "Its ExecStartPre failed", true
	case u.runsFalse("ExecStart"):
		return "Its ExecStart failed", u.serviceType() != "simple" && u.serviceType() != "idle" && u.serviceType() != "exec"
	}
	return "", false
}

// processFault says why none of a service's commands can run, or returns "".
func (t *turn) processFault(u unit) string {
	accounts := readAccounts(t.root)
	lacks := func(db database, name string) bool {
		isName := name != "" && !strings.Contains(name, "%") && strings.Trim(name, "0123456789") != ""
		return isName && db.named(name) == nil && u.value("Service", "DynamicUser") == ""
	}
	switch {
	case lacks(accounts.users, u.value("Service", "User")):
		return "Its User " + u.value("Service", "User") + " does not exist"
	case lacks(accounts.groups, u.value("Service", "Group")):
		return "Its Group " + u.value("Service", "Group") + " does not exist"
	case t.isMissing(u.value("Service", "WorkingDirectory")) && !u.makesDirectories():
		return "Its WorkingDirectory is missing"
	}
	user, err := accounts.identify(cmp.Or(u.value("Service", "User"), "root"))
	if err != nil || u.value("Service", "SupplementaryGroups") != "" { // It is not known what such a one may do.
		return ""
	}
	if group := accounts.groups.lookUp(u.value("Service", "Group")); group != nil {
		user.GID = group.id()
	}
	program, _, _ := strings.Cut(u.value("Service", "ExecStart"), " ")
	for _, name := range []string{u.value("Service", "WorkingDirectory"), program} {
		// One that is missing may have come from a package or a command, of which the test has said nothing.
		if path.IsAbs(name) && t.exists(name) && !(memfs.View{FS: t.Files, User: user}).Stat(remote.Query{Path: name}).Executable {
			return "The user " + user.Name + " has no right to use " + name
		}
	}
	return ""
}

// isMissing reports whether a setting names a path that must exist, and does not.
func (t *turn) isMissing(setting string) bool {
	return strings.HasPrefix(setting, "/") && !strings.ContainsAny(setting, "%*") && !t.exists(setting)
}

// makesDirectories reports whether systemd would make one for the unit, which might be the working directory.
func (u unit) makesDirectories() bool {
	return slices.ContainsFunc([]string{"State", "Runtime", "Cache", "Logs"}, func(kind string) bool {
		return u.value("Service", kind+"Directory") != ""
	})
}

// runsFalse reports whether one of a setting's commands is false, the only program whose result is known.
func (u unit) runsFalse(setting string) bool {
	return slices.ContainsFunc(u.values("Service", setting), func(line string) bool {
		return line[0] != '-' && path.Base(strings.Fields(line)[0]) == "false"
	})
}
