package hostfacts

import (
	"cmp"
	"strings"
)

// A packager is a package manager, its program, and the family to which it is native.
type packager struct{ name, path, family string }

func packagers() []packager {
	return []packager{
		{"apt", "/usr/bin/apt-get", "Debian"}, {"apt_rpm", "/usr/bin/apt-get", "Altlinux"},
		{"atomic_container", "/run/ostree-booted", "RedHat"},
		{"dnf5", "/usr/bin/dnf5", "RedHat"}, {"dnf", "/usr/bin/dnf", "RedHat"}, {"dnf", "/usr/bin/microdnf", "RedHat"},
		{"yum", "/usr/bin/yum", "RedHat"}, {"zypper", "/usr/bin/zypper", "Suse"}, {"pacman", "/usr/bin/pacman", "Archlinux"},
		{"apk", "/sbin/apk", "Alpine"}, {"apk", "/usr/bin/apk", "Alpine"}, {"portage", "/usr/bin/emerge", "Gentoo"},
		{"opkg", "/bin/opkg", "OpenWrt"}, {"xbps", "/usr/bin/xbps-install", "Void"}, {"swupd", "/usr/bin/swupd", ""},
		{"pkgng", "/usr/sbin/pkg", "FreeBSD"}, {"openbsd_pkg", "/usr/sbin/pkg_add", "OpenBSD"}, {"pkgin", "/usr/pkg/bin/pkgin", "NetBSD"},
		{"homebrew", "/opt/homebrew/bin/brew", "Darwin"}, {"homebrew", "/usr/local/bin/brew", "Darwin"},
		{"macports", "/opt/local/bin/port", "Darwin"}, {"pkg5", "/usr/bin/pkg", "Solaris"},
	}
}

func packagePaths() (paths string) {
	for _, p := range packagers() {
		paths += " " + p.path
	}
	return paths
}

// packageManager prefers the family's own manager to one that is merely installed.
func (h *host) packageManager() {
	native := ""
	other := ""
	for _, p := range packagers() {
		if h.exists(p.path) && p.family == h.facts["os_family"] {
			native = cmp.Or(native, p.name)
		} else if h.exists(p.path) {
			other = cmp.Or(other, p.name)
		}
	}
	h.facts["pkg_mgr"] = cmp.Or(native, other, "unknown")
}

func (h *host) serviceManager() { h.facts["service_mgr"] = h.initSystem() }

func (h *host) initSystem() string {
	first := h.file("/proc/1/comm")
	switch {
	case first != "" && first != "init" && !strings.HasSuffix(first, "sh"):
		return cmp.Or(map[string]string{"procd": "openwrt_init", "runit-init": "runit", "svscan": "svc", "openrc-init": "openrc"}[first], first)
	case h.system == "Darwin":
		return "launchd"
	case strings.HasSuffix(h.system, "BSD"), h.system == "DragonFly":
		return "bsdinit"
	case h.system == "SunOS":
		return "smf"
	case h.Has("systemctl") && h.exists("/run/systemd/system"):
		return "systemd"
	case h.exists("/sbin/initctl") && h.exists("/etc/init"):
		return "upstart"
	case h.exists("/sbin/openrc"):
		return "openrc"
	case h.Has("systemctl") && h.Has("init_is_systemd"):
		return "systemd"
	case h.exists("/etc/init.d"):
		return "sysvinit"
	case h.exists("/etc/dinit.d"):
		return "dinit"
	}
	return "service"
}

// PackageManagers lists the values that the fact pkg_mgr has for a known manager.
func PackageManagers() (names []string) {
	for _, p := range packagers() {
		names = append(names, p.name)
	}
	return names
}
