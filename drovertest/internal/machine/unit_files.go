package machine

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action/remote"
)

// A manager is one instance of systemd: the system's, or a user's.
type manager struct {
	// user is empty for the system's.
	user string
	// dirs hold its units. The first that has a name wins, and the very first gets the links that enable and mask.
	dirs []string
}

func systemManager() manager {
	return manager{dirs: []string{"/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system", packagedUnits}}
}

const packagedUnits = "/lib/systemd/system"

// managerOf returns the one that systemctl talks to with a scope.
func (t *turn) managerOf(scope string) manager {
	forAllUsers := []string{"/etc/systemd/user", "/usr/lib/systemd/user"}
	switch scope {
	case "global":
		return manager{user: "*", dirs: forAllUsers}
	case "user":
		return manager{user: t.user.Name, dirs: append([]string{t.user.Home + "/.config/systemd/user"}, forAllUsers...)}
	}
	return systemManager()
}

// A unit is what the files say about one name.
type unit struct {
	// id is the unit's own name, which is another than was asked for if that is an alias.
	id, asked string
	alias     bool
	// file is empty if there is none.
	file   string
	masked bool
	// busy reports that systemd would not take the file on, as it knew the unit as started without one.
	busy bool
	// text is the file's, followed by its drop-ins.
	text string
	// stamp is different whenever one of those is written.
	stamp string
}

var unitKinds = strings.Fields(".service .socket .timer .target .path .mount .automount .swap .slice")

// unitName completes a name as systemctl does.
func unitName(name string) string {
	if slices.Contains(unitKinds, path.Ext(name)) {
		return name
	}
	return name + ".service"
}

// templateOf returns the name of the file that an instance is made from, or name itself.
func templateOf(name string) string {
	if prefix, _, isInstance := strings.Cut(name, "@"); isInstance {
		return prefix + "@" + path.Ext(name)
	}
	return name
}

// readUnit looks a name up on the disk.
func (t *turn) readUnit(m manager, name string) unit {
	u := unit{id: unitName(name), asked: unitName(name)}
	if strings.Contains(name, "/") {
		return u
	}
	file := t.findUnitFile(m, u.id)
	if !file.Exists {
		file = t.findUnitFile(m, templateOf(u.id))
	}
	if !file.Exists {
		// An alias outlives the file that it led to, until the manager reads them again.
		own := path.Base(t.root.Lstat(m.dirs[0] + "/" + u.id).Target)
		if t.isHeld(m, own) && t.runOf(m, own).loaded.file != "" {
			u.id = own
		}
		return u
	}
	if own := path.Base(file.Resolved); file.Target != "" && path.Ext(own) == path.Ext(u.id) && own != path.Base(file.Path) {
		// An alias stands for whichever file has the name that it leads to.
		u.id = own
		u.alias = true
		if found := t.findUnitFile(m, own); found.Exists {
			file = found
		}
	}
	u.file = file.Path
	u.text = t.text(file.Path)
	u.stamp = fmt.Sprint(file.Inode)
	u.masked = u.text == ""
	if !u.masked {
		for _, f := range t.dropIns(m, u.id) {
			u.text += "\n" + t.text(f.Path)
			u.stamp += fmt.Sprint(" ", f.Inode)
		}
	}
	return u
}

// findUnitFile passes over a link that leads nowhere.
func (t *turn) findUnitFile(m manager, name string) remote.File {
	for _, dir := range m.dirs {
		if f := t.root.Stat(remote.Query{Path: dir + "/" + name, Follow: true}); f.Exists && !f.IsDir() {
			return f
		}
	}
	return remote.File{}
}

func (t *turn) dropIns(m manager, id string) (files []remote.File) {
	for _, name := range slices.Compact([]string{templateOf(id), id}) {
		for _, dir := range slices.Backward(m.dirs) {
			for _, f := range t.root.List(dir+"/"+name+".d", 1) {
				if path.Ext(f.Path) == ".conf" {
					files = append(files, f)
				}
			}
		}
	}
	return files
}

// values returns a setting's lines since the last empty one, which resets it.
func (u unit) values(section, key string) (values []string) {
	current := ""
	for line := range strings.Lines(strings.ReplaceAll(u.text, "\\\n", " ")) {
		line = strings.TrimSpace(line)
		name, value, _ := strings.Cut(line, "=")
		value = strings.TrimSpace(value)
		switch {
		case strings.HasPrefix(line, "["):
			current = strings.Trim(line, "[]")
		case current != section || strings.TrimSpace(name) != key:
		case value == "":
			values = nil
		default:
			values = append(values, value)
		}
	}
	return values
}

// value returns the last of a setting's values, or "".
func (u unit) value(section, key string) string {
	values := u.values(section, key)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// words returns what a list holds.
func (u unit) words(section, key string) []string {
	return strings.Fields(strings.Join(u.values(section, key), " "))
}

func (u unit) isService() bool { return path.Ext(u.id) == ".service" }

// triggers returns the unit that a timer or a path starts, and "" for other kinds.
func (u unit) triggers() string {
	section := map[string]string{".timer": "Timer", ".path": "Path"}[path.Ext(u.id)]
	if section == "" {
		return ""
	}
	return unitName(cmp.Or(u.value(section, "Unit"), strings.TrimSuffix(u.id, path.Ext(u.id))))
}

func (u unit) serviceType() string {
	if len(u.values("Service", "ExecStart")) == 0 {
		return cmp.Or(u.value("Service", "Type"), "oneshot")
	}
	return cmp.Or(u.value("Service", "Type"), "simple")
}

func (u unit) remains() bool {
	return slices.Contains([]string{"1", "yes", "true", "on"}, strings.ToLower(u.value("Service", "RemainAfterExit")))
}

// loadState is that of "systemctl show".
func (u unit) loadState() string {
	starts := len(u.values("Service", "ExecStart"))
	switch {
	case u.file == "":
		return "not-found"
	case u.masked:
		return "masked"
	case u.busy:
		return "error"
	case !u.isService():
	case starts != 1 && u.serviceType() != "oneshot", starts == 0 && (!u.remains() || len(u.values("Service", "ExecStop")) == 0):
		return "bad-setting"
	}
	return "loaded"
}
