package drovertest_test

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

// twinRoots hold all that the generated tasks can change.
var twinRoots = strings.Fields(`/srv/twin /home /etc/passwd /etc/group /etc/shadow /etc/hostname /etc/sysctl.conf /etc/sysctl.d
	/etc/cron.d /var/spool/cron/crontabs /etc/apt/sources.list /etc/apt/sources.list.d /etc/systemd/system /etc/ansible
	/etc/tiny.conf /etc/tiny-server /usr/share/tiny-hello /usr/share/tiny-lib /usr/lib/systemd/system/tiny-server.service`)

// A twinFile is a file, a directory or a link. The content of a link is its text.
type twinFile struct {
	path     string
	mode     fs.FileMode
	uid, gid int
	content  string
}

// shortened puts a digest in the place of a long text.
func shortened(text string) string {
	if len(text) < 8<<10 {
		return text
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}

// shell runs a script in the container, as root, and returns its output.
func (p *twins) shell(script string, args ...string) string {
	var stdout, stderr strings.Builder
	cmd := &connection.Cmd{Argv: append([]string{"/bin/sh", "-ec", script, "sh"}, args...), Stdout: &stdout, Stderr: &stderr}
	exit, err := p.real.console.Exec(p.t.Context(), cmd)
	require.NoError(p.t, err)
	require.Zero(p.t, exit.Code, stderr.String())
	return stdout.String()
}

// realFiles asks tar, so that the answer owes nothing to drover's own scripts.
func (p *twins) realFiles() (files []twinFile) {
	archive := tar.NewReader(strings.NewReader(p.shell(`tar -cP --hard-dereference --numeric-owner --ignore-failed-read "$@"`, twinRoots...)))
	for {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(p.t, err)
		content, err := io.ReadAll(archive)
		require.NoError(p.t, err)
		files = append(files, twinFile{strings.TrimSuffix(h.Name, "/"), h.FileInfo().Mode(), h.Uid, h.Gid, h.Linkname + shortened(string(content))})
	}
}

func (p *twins) simulatedFiles() (files []twinFile) {
	for _, root := range twinRoots {
		top, err := remote.Stat(p.t.Context(), p.simulated.console, remote.Query{Path: root, Depth: -1})
		require.NoError(p.t, err)
		for _, f := range append(top.Entries, top) {
			if whole, exists := p.machine.File(f.Path); exists {
				files = append(files, twinFile{f.Path, f.Mode, f.UID, f.GID, whole.Link + shortened(whole.Content)})
			}
		}
	}
	return files
}

// describe also removes the files with random names, whose order would differ in later tasks.
func (s twinSide) describe(files []twinFile) map[string]string {
	described := map[string]string{}
	for _, f := range files {
		if name, content, compared := comparableFile(f); compared {
			described[name] = fmt.Sprintf("%s %d:%d %s", f.mode, f.uid, f.gid, content)
		}
		if randomName.MatchString(f.path) {
			s.change(remote.Change{Op: remote.Remove, Path: f.path})
		}
	}
	return described
}

// evenOut gives the simulated files the real ones' attributes, and removes from both those that differ in more.
func (p *twins) evenOut() {
	simulated := map[string]twinFile{}
	for _, f := range p.simulatedFiles() {
		simulated[f.path] = f
	}
	var unlike []string
	for _, f := range p.realFiles() {
		twin, exists := simulated[f.path]
		delete(simulated, f.path)
		if !exists || twin.mode.Type() != f.mode.Type() || twin.content != f.content {
			unlike = append(unlike, f.path)
		} else if twin != f {
			attrs := remote.Attrs{Owner: strconv.Itoa(f.uid), Group: strconv.Itoa(f.gid)}
			if f.mode.Type() != fs.ModeSymlink {
				attrs.Mode = remote.ModeOf(f.mode)
			}
			p.simulated.change(remote.Change{Op: remote.SetAttrs, Path: f.path, Attrs: attrs})
		}
	}
	for _, name := range slices.AppendSeq(unlike, maps.Keys(simulated)) {
		if strings.HasPrefix(name, "/srv/twin/") || strings.HasPrefix(name, "/home/") {
			p.real.change(remote.Change{Op: remote.Remove, Path: name})
			p.simulated.change(remote.Change{Op: remote.Remove, Path: name})
		}
	}
}

func (s twinSide) change(c remote.Change) {
	require.NoError(s.t, remote.Apply(s.t.Context(), s.console, c))
}

func (p *twins) sameFiles(after string) bool {
	return p.same(after, p.real.describe(p.realFiles()), p.simulated.describe(p.simulatedFiles()))
}

func (p *twins) same(after string, want, got map[string]string) bool {
	lines := differences(want, got)
	if lines != "" {
		p.t.Errorf("the state after %s:\n%s", after, lines)
	}
	return lines == ""
}

// sameSystem compares packages, units and the kernel's settings.
func (p *twins) sameSystem(after string) bool {
	want := map[string]string{}
	got := map[string]string{}
	for line := range strings.Lines(p.shell(`dpkg-query -W -f '${db:Status-Status} ${Package} ${Version}\n'`)) {
		if words := strings.Fields(line); words[0] == "installed" && strings.HasPrefix(words[1], "tiny-") {
			want["package "+words[1]] = words[2]
		}
	}
	for _, offered := range twinCatalogue() {
		if version, installed := p.machine.Package(offered.Name); installed {
			got["package "+offered.Name] = version
		}
	}

	p.describeUnits()
	for i, active := range strings.Fields(p.shell(`systemctl is-active "$@" || :`, twinUnits...)) {
		name := twinUnits[i]
		service, _ := p.machine.Service(name)
		want["unit "+name] = fmt.Sprint("running ", active == "active", ", failed ", active == "failed")
		got["unit "+name] = fmt.Sprint("running ", service.Running, ", failed ", service.Failed)
	}

	parameters := append(slices.Sorted(maps.Keys(twinParameters)), "kernel.hostname")
	for i, value := range strings.Split(strings.TrimSpace(p.shell(`/usr/sbin/sysctl -n "$@"`, parameters...)), "\n") {
		simulated, err := p.simulated.console.(ability.KernelParameters).ReadKernelParameter(p.t.Context(), parameters[i])
		require.NoError(p.t, err)
		want[parameters[i]] = value
		got[parameters[i]] = simulated
	}
	return p.same(after, want, got)
}

// describeUnits asks the simulation about each unit. Whenever the container is asked, systemd may load one.
func (p *twins) describeUnits() {
	for _, name := range twinUnits {
		_, err := p.simulated.console.(ability.Services).ControlUnits(p.t.Context(), ability.UnitRequest{Describe: name})
		require.NoError(p.t, err)
	}
}

// settle waits until systemd has no job left, and each service has either failed or become its program.
func (p *twins) settle() {
	p.describeUnits()
	p.shell(`settled() {
	[ -z "$(systemctl list-jobs --no-legend)" ] || return
	for pid in $(systemctl show --value -p MainPID "$@"); do
		[ $pid = 0 ] || grep -qsxE 'sleep|cron' /proc/$pid/comm || return
	done
}
tries=0
until settled "$@"; do [ $((tries += 1)) -lt 500 ]; sleep 0.01; done`, twinUnits...)
}
