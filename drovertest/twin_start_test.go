package drovertest_test

import (
	"archive/tar"
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/testenv"
)

const twinSourcesList = "deb [trusted=yes] file:/srv/repo ./\n"

// twinSetup gives the container what a simulated machine starts with, and the package tiny-server,
// whose scripts do what debhelper's would.
const twinSetup = `
export PATH=/usr/sbin:/usr/bin
umask 022
chmod 644 /etc/hostname
echo '# Read by interactive shells.' >/etc/skel/.bashrc
: >/etc/skel/.profile
: >/etc/skel/.bash_logout
useradd -m -u 1000 -G sudo -s /bin/bash tester
printf '%s\n' 'tester ALL=(ALL:ALL) NOPASSWD: ALL' 'Defaults !admin_flag' >/etc/sudoers.d/tester

# The kernel is the real machine's, so no file may list a parameter that is not the container's own.
: >/etc/sysctl.conf
rm -f /usr/lib/sysctl.d/* /etc/sysctl.d/README.sysctl /etc/cron.d/* /etc/cron.d/.placeholder
sysctl -q net.ipv4.ip_forward=0 net.ipv4.conf.all.rp_filter=0

# Tasks come faster than systemd lets a unit start.
printf '[Manager]\nDefaultStartLimitIntervalSec=0\n' >>/etc/systemd/system.conf
systemctl daemon-reexec

mkdir /tmp/build
cd /tmp/build
mkdir -p DEBIAN etc/tiny-server lib/systemd/system
echo /etc/tiny-server/server.conf >DEBIAN/conffiles
cat >DEBIAN/postinst <<'END'
#!/bin/sh -e
getent passwd tiny >/dev/null || adduser --quiet --system --group --no-create-home --home /var/lib/tiny tiny
deb-systemd-helper unmask tiny-server.service >/dev/null || :
if deb-systemd-helper --quiet was-enabled tiny-server.service; then verb=enable; else verb=update-state; fi
deb-systemd-helper $verb tiny-server.service >/dev/null || :
systemctl daemon-reload
if [ "$2" ]; then verb=restart; else verb=start; fi
deb-systemd-invoke $verb tiny-server.service >/dev/null || :
END
cat >DEBIAN/prerm <<'END'
#!/bin/sh -e
[ "$1" != remove ] || deb-systemd-invoke stop tiny-server.service >/dev/null || :
END
cat >DEBIAN/postrm <<'END'
#!/bin/sh -e
[ "$1" != remove ] || systemctl daemon-reload
[ "$1" != purge ] || deb-systemd-helper purge tiny-server.service >/dev/null || :
END
chmod 755 DEBIAN/p*
for version in 1.0 2.0; do
	echo "version=$version" >etc/tiny-server/server.conf
	printf '%s\n' '[Unit]' "Description=Server $version" '[Service]' User=tiny 'ExecStart=/bin/sleep infinity' \
		'[Install]' WantedBy=multi-user.target >lib/systemd/system/tiny-server.service
	printf '%s\n' 'Package: tiny-server' "Version: $version" 'Architecture: all' 'Section: misc' 'Depends: tiny-lib' \
		'Maintainer: Tests <tests@example.test>' 'Description: test package' >DEBIAN/control
	file=/srv/repo/tiny-server_$version.deb
	dpkg-deb -Znone --build . $file >/dev/null
	cat DEBIAN/control >>/srv/repo/Packages
	printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' ${file##*/} $(stat -c %s $file) $(sha256sum <$file | cut -c-64) >>/srv/repo/Packages
done
cd /srv/repo
rm -r /tmp/build
sed -i '$d' Release
echo " $(sha256sum <Packages | cut -c-64) $(stat -c %s Packages) Packages" >>Release
for other in one two; do cp -a /srv/repo /srv/repo-$other; done
echo 'APT::Install-Recommends "false";' >/etc/apt/apt.conf.d/twin
rm -f /var/lib/apt/lists/_*
apt-get -qq update
`

// twinCatalogue mirrors testenv's repository, and the package that twinSetup adds.
func twinCatalogue() []drovertest.Package {
	packages := []drovertest.Package{
		{Name: "tiny-hello", Version: "1.0"},
		{Name: "tiny-hello", Version: "2.0"},
		{Name: "tiny-lib", Version: "1.0"},
		{Name: "tiny-extra", Version: "1.0"},
		{Name: "tiny-c++", Version: "1.0"},
		{Name: "tiny-app", Version: "1.0", Depends: []string{"tiny-lib"}},
		{Name: "tiny-unmet", Version: "1.0", Depends: []string{"tiny-missing"}},
		{Name: "tiny-conf", Version: "1.0", Files: []drovertest.File{{Path: "/etc/tiny.conf", Content: "setting=1\n"}}},
	}
	for i, p := range packages {
		packages[i].Files = append(p.Files, drovertest.File{Path: "/usr/share/" + p.Name + "/version", Content: p.Version + "\n"})
	}
	for _, version := range []string{"1.0", "2.0"} {
		unit := "[Unit]\nDescription=Server " + version + "\n[Service]\nUser=tiny\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
		packages = append(packages, drovertest.Package{
			Name: "tiny-server", Version: version, Depends: []string{"tiny-lib"}, Users: []string{"tiny"}, Units: []string{"tiny-server"},
			Files: []drovertest.File{
				{Path: "/etc/tiny-server/server.conf", Content: "version=" + version + "\n"},
				{Path: "/lib/systemd/system/tiny-server.service", Content: unit},
			},
		})
	}
	return packages
}

// newTwins returns the two in the same state, as far as the generated tasks reach.
func newTwins(t *testing.T) *twins {
	p := &twins{t: t, machine: drovertest.NewMachine(t, "box.example.test")}
	p.machine.SetCatalogue(twinCatalogue()...)
	p.machine.WriteFile("/etc/apt/sources.list", twinSourcesList, 0o644)
	p.machine.Seed(builtin.Apt{UpdateCache: true})

	p.container = testenv.NewMachine(t, testenv.MachineOptions{})
	for _, namespace := range []string{"/proc/self/ns/uts", "/proc/self/ns/net"} {
		ours, err := os.Readlink(namespace)
		require.NoError(t, err)
		its, err := p.container.Run("readlink " + namespace)
		require.NoError(t, err)
		require.NotEqual(t, ours, its, "the tasks would change this machine")
	}
	_, err := p.container.Run(twinSetup)
	require.NoError(t, err)

	login := p.container.SSHDialer()
	login.User = "tester"
	p.real = newTwinSide(t, login, p.container.Dialer())
	p.simulated = newTwinSide(t, p.machine, asRoot{p.machine})
	return p
}

// asRoot dials a simulated machine, and becomes root.
type asRoot struct{ machine *drovertest.Host }

func (r asRoot) Dial(ctx context.Context) (connection.Connection, error) {
	conn, err := r.machine.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return conn.(connection.Escalator).Escalate(ctx, connection.Become{})
}

// twinSources returns a folder with the controller's files that the tasks name.
func twinSources(t *testing.T) string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, h := range []tar.Header{
		{Name: "a", Mode: 0o640, Uname: "ann", Gname: "staff", Uid: 1500, Gid: 50},
		{Name: "d/", Mode: 0o750, Typeflag: tar.TypeDir},
		{Name: "d/b", Mode: 0o4755},
		{Name: "d/l", Linkname: "b", Typeflag: tar.TypeSymlink},
		{Name: "b", Linkname: "a", Typeflag: tar.TypeLink},
	} {
		require.NoError(t, w.WriteHeader(&h))
	}
	require.NoError(t, w.Close())
	dir := t.TempDir()
	for name, text := range map[string]string{
		"plain": "one\ntwo\n", "large": strings.Repeat("a long file\n", 30_000), "page.j2": "{{ inventory_hostname }}={{ 6 * 7 }}\n",
		"tree/a": "one\n", "tree/d/b": "two\n", "archive.tar": archive.String(),
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), fs.ModePerm))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}
