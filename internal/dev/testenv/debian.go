package testenv

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const debianPackages = "systemd,systemd-sysv,dbus,python3,python3-apt,sudo,openssh-server,cron,git,rsync,systemd-container,procps,iproute2,busybox-static"

// debootstrapScript makes $1 with the packages $2, from the mirror and through
// the proxy that this machine's apt uses. The lock lets tests share one build.
const debootstrapScript = `exec 9>"$1.lock"; flock 9
[ ! -d "$1" ] || exit 0
. /etc/os-release
mirror=$(apt-get update --print-uris | sed -n "s|^'\(.*\)/dists/$VERSION_CODENAME/InRelease'.*|\1|p" | head -n 1)
[ -n "$mirror" ] || { echo "apt has no source for $VERSION_CODENAME"; exit 1; }
eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"
export http_proxy https_proxy
rm -rf --one-file-system "$1.new"
unshare --mount --pid --fork --kill-child debootstrap --variant=minbase --include="$2" bookworm "$1.new" "$mirror"
rm -f "$1.new"/var/cache/apt/archives/*.deb "$1.new"/var/cache/apt/*.bin "$1.new"/var/lib/apt/lists/*_*
mv "$1.new" "$1"
`

// DebianRoot returns the path of a Debian 12 root file system, which must not be
// changed. The first call on a machine makes it with debootstrap, which takes
// root, an apt mirror and some minutes.
func DebianRoot() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "drover-test", fmt.Sprintf("bookworm-%.4x", sha256.Sum256([]byte(debianPackages))))
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	if out, err := adminScript(debootstrapScript, dir, debianPackages).CombinedOutput(); err != nil {
		return "", fmt.Errorf("making a Debian root: %w: %s", err, out[max(0, len(out)-2000):])
	}
	return dir, nil
}

func adminScript(script string, args ...string) *exec.Cmd {
	return exec.Command("/bin/sh", append([]string{"-ec", "PATH=$PATH:/usr/sbin:/sbin; umask 022\n" + script, "sh"}, args...)...)
}
