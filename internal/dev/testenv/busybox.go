package testenv

import (
	"fmt"
	"os/exec"
)

// BusyBoxRoot fills dir with a root file system that has nothing but BusyBox,
// from Debian's busybox-static, and the accounts root and guest. Its /dev and /proc are empty.
func BusyBoxRoot(dir string) error {
	if out, err := exec.Command("/bin/sh", "-ec", busyBoxScript+`busybox_root "$1"`, "sh", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("making a BusyBox root: %w: %s", err, out)
	}
	return nil
}

const busyBoxScript = `busybox_root() {
	mkdir -p "$1/bin" "$1/dev" "$1/etc" "$1/proc" "$1/sys" "$1/root" "$1/tmp"
	chmod 755 "$1"
	chmod 1777 "$1/tmp"
	cp "$(command -v busybox)" "$1/bin/busybox"
	"$1/bin/busybox" --install "$1/bin"
	printf 'root:x:0:0::/root:/bin/sh\nguest:x:1000:1000::/tmp:/bin/sh\n' >"$1/etc/passwd"
	printf 'root:x:0:\nguest:x:1000:\n' >"$1/etc/group"
}
`
