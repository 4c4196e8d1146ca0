package machine

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// installOptions say how a transaction is carried out.
type installOptions struct {
	// purge removes configuration too. overwrite replaces configuration that was changed, and restore what was removed.
	purge, overwrite, restore bool
	// enables and starts say what is done with a package's units.
	enables, starts bool
}

func (t *turn) commit(x *transaction, o installOptions) error {
	for _, name := range x.removals {
		if err := t.uninstall(t.packages.installed[name], o); err != nil {
			return fmt.Errorf("error processing package %s: %w", name, err)
		}
	}
	for _, p := range x.installs {
		if err := t.install(p, o); err != nil {
			return fmt.Errorf("error processing package %s: %w", p.Name, err)
		}
	}
	for _, name := range x.named {
		t.packages.installed[name].automatic = false
	}
	return nil
}

// contents returns a package's files, with one for each unit that has none among them.
func (p Package) contents() []File {
	files := slices.Clone(p.Files)
	add := func(id, text string) {
		if !slices.ContainsFunc(files, func(f File) bool { return path.Base(f.Path) == id }) {
			files = append(files, File{Path: packagedUnits + "/" + id, Content: "[Unit]\nDescription=" + id + "\n" + text})
		}
	}
	for _, name := range p.Units {
		id := unitName(name)
		stem := strings.TrimSuffix(id, path.Ext(id))
		text := ""
		if path.Ext(id) == ".service" {
			text = "[Service]\nExecStart=/usr/sbin/" + stem + "\nExecReload=/bin/kill -HUP $MAINPID\n"
		}
		add(id, text+"[Install]\nWantedBy=multi-user.target\n")
	}
	for _, name := range p.Units {
		if stem, isTimer := strings.CutSuffix(name, ".timer"); isTimer {
			add(stem+".service", "[Service]\nType=oneshot\nExecStart=/usr/sbin/"+stem+"\n")
		}
	}
	return files
}

func (t *turn) install(p Package, o installOptions) error {
	// old is the version that is there or has left its configuration, or else empty.
	old := *cmp.Or(t.packages.installed[p.Name], &installation{automatic: true, removed: true})
	for _, user := range p.Users {
		if err := t.addPackageUser(user); err != nil {
			return err
		}
	}
	files := p.contents()
	for _, f := range files {
		if err := t.unpack(f, old.Files, o); err != nil {
			return err
		}
	}
	dropped := slices.DeleteFunc(old.contents(), func(was File) bool {
		return slices.ContainsFunc(files, func(f File) bool { return f.Path == was.Path })
	})
	if err := t.removeFiles(dropped, false); err != nil {
		return err
	}
	t.packages.installed[p.Name] = &installation{Package: p, automatic: old.automatic || old.removed}
	t.record("install", p.Name)
	return t.setUpUnits(p, old, o)
}

// addPackageUser makes a system account with a group of its own, numbered upwards as adduser does.
func (t *turn) addPackageUser(name string) error {
	a := readAccounts(t.root)
	if a.users.named(name) != nil {
		return nil
	}
	lowestFree := func(db database) string {
		id := 100
		for db.numbered(id) != nil {
			id++
		}
		return strconv.Itoa(id)
	}
	if a.groups.named(name) == nil {
		a.groups = append(a.groups, entry{name, "x", lowestFree(a.groups), ""})
	}
	a.users = append(a.users, entry{name, "x", lowestFree(a.users), a.groups.named(name)[fieldID], "", "/var/lib/" + name, "/usr/sbin/nologin"})
	a.shadow = append(a.shadow, entry{name, "!", today(), "", "", "", "", "", ""})
	return a.save()
}

// setUpUnits does what a package's script would. As there, a unit that cannot be enabled or started is no failure.
func (t *turn) setUpUnits(p Package, old installation, o installOptions) error {
	m := systemManager()
	if len(p.Units) > 0 {
		t.reloadManager(m)
	}
	for _, name := range p.Units {
		u := t.readUnit(m, name)
		if u.masked || strings.Contains(u.id, "@.") {
			continue
		}
		if o.enables && old.Name == "" {
			if _, err := t.enable(m, u); err != nil {
				return err
			}
		}
		switch {
		case !o.starts:
		case t.runOf(m, u.id).active:
			_ = t.start(m, u, "restart", false)
		case o.enables && t.installState(m, u) != "disabled":
			_ = t.start(m, u, "start", false)
		}
	}
	return nil
}

func (t *turn) uninstall(have *installation, o installOptions) (err error) {
	m := systemManager()
	files := have.contents()
	for _, f := range files {
		if !strings.HasSuffix(path.Dir(f.Path), packagedUnits) {
			continue
		}
		u := t.readUnit(m, path.Base(f.Path))
		t.stop(m, u)
		if o.purge {
			err = cmp.Or(err, t.disable(m, u))
		}
	}
	err = cmp.Or(err, t.removeFiles(files, o.purge))
	t.reloadManager(m)
	have.removed = true
	if o.purge || !slices.ContainsFunc(files, File.isConfiguration) {
		delete(t.packages.installed, have.Name)
	}
	t.record("uninstall", have.Name)
	return err
}
