package machine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/drover/drover/drovertest/internal/memfs"
)

const bootIDFile = "/proc/sys/kernel/random/boot_id"

// Reboot forgets all that a real machine would, and starts the enabled units.
func (m *Machine) Reboot(ctx context.Context) error {
	t := m.turn(ctx, memfs.Root())
	defer t.end()
	t.record("reboot", "")
	t.quiet = true
	return t.boot()
}

func (t *turn) boot() (err error) {
	t.boots++
	t.units = map[unitKey]*unitRun{}
	if t.boots > 1 {
		for _, dir := range forFamily(t.family, []string{"/run", "/proc/sys", "/dev/shm", "/tmp"}, []string{"/run", "/proc/sys", "/dev/shm"}) {
			t.Files.Restore(dir, t.image)
		}
	}
	id := sha256.Sum256(fmt.Append(nil, t.Name, t.boots))
	for _, f := range []File{
		{Path: kernelHostnameFile, Content: cmp.Or(t.text(hostnameFile), "localhost\n")},
		{Path: bootIDFile, Content: fmt.Sprintf("%x-%x-%x-%x-%x\n", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]), Mode: 0o444},
	} {
		err = cmp.Or(err, t.place(f))
	}
	t.loadBootParameters()
	t.startWanted()
	return err
}

// loadBootParameters reads the files of sysctl.d in the order of their names. A boot goes on after a bad line.
func (t *turn) loadBootParameters() {
	files := map[string]string{}
	for _, dir := range []string{"/usr/lib/sysctl.d", "/etc/sysctl.d"} {
		for _, f := range t.root.List(dir, 1) {
			if path.Ext(f.Path) == ".conf" {
				files[path.Base(f.Path)] = f.Path
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = t.loadParameters(files[name], true)
	}
}

// startWanted starts each unit that another wants. A boot goes on after one that fails.
func (t *turn) startWanted() {
	m := systemManager()
	t.reloadManager(m)
	for _, name := range t.wantedUnits(m) {
		_ = t.start(m, t.readUnit(m, name), "start", false)
	}
}

// TargetBootID implements ability.BootSource.
func (s Session) TargetBootID(ctx context.Context) (string, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return "", err
	}
	defer t.end()
	return t.text(bootIDFile), nil
}
