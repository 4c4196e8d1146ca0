package hostfacts

import (
	"cmp"
	"regexp"
	"strings"
)

const releaseFiles = "/etc/os-release /usr/lib/os-release /etc/lsb-release /etc/debian_version /etc/redhat-release /etc/alpine-release"

// A distro is one system as playbooks know it.
type distro struct{ name, family string }

// distroOf knows systems by the ID in os-release.
func distroOf(id string) (distro, bool) {
	d, ok := map[string]distro{
		"debian": {"Debian", "Debian"}, "raspbian": {"Debian", "Debian"}, "ubuntu": {"Ubuntu", "Debian"},
		"linuxmint": {"Linux Mint", "Debian"}, "pop": {"Pop!_OS", "Debian"}, "kali": {"Kali", "Debian"},
		"devuan": {"Devuan", "Debian"}, "parrot": {"Parrot", "Debian"}, "neon": {"KDE neon", "Debian"},
		"deepin": {"Deepin", "Debian"}, "cumulus-linux": {"Cumulus Linux", "Debian"},
		"rhel": {"RedHat", "RedHat"}, "centos": {"CentOS", "RedHat"}, "fedora": {"Fedora", "RedHat"},
		"rocky": {"Rocky", "RedHat"}, "almalinux": {"AlmaLinux", "RedHat"}, "ol": {"OracleLinux", "RedHat"},
		"amzn": {"Amazon", "RedHat"}, "scientific": {"Scientific", "RedHat"}, "cloudlinux": {"CloudLinux", "RedHat"},
		"openeuler": {"openEuler", "RedHat"}, "alinux": {"Alibaba", "RedHat"}, "eurolinux": {"EuroLinux", "RedHat"},
		"sles": {"SLES", "Suse"}, "sled": {"SLED", "Suse"}, "sles_sap": {"SLES_SAP", "Suse"}, "suse": {"SUSE", "Suse"},
		"opensuse": {"openSUSE", "Suse"}, "opensuse-leap": {"openSUSE Leap", "Suse"},
		"opensuse-tumbleweed": {"openSUSE Tumbleweed", "Suse"}, "opensuse-microos": {"openSUSE MicroOS", "Suse"},
		"arch": {"Archlinux", "Archlinux"}, "archarm": {"Archlinux", "Archlinux"}, "manjaro": {"Archlinux", "Archlinux"},
		"alpine": {"Alpine", "Alpine"}, "gentoo": {"Gentoo", "Gentoo"}, "slackware": {"Slackware", "Slackware"},
		"openwrt": {"OpenWrt", "OpenWrt"}, "nixos": {"NixOS", "NixOS"}, "void": {"Void", "Void"},
		"flatcar": {"Flatcar", "Flatcar"}, "altlinux": {"Altlinux", "Altlinux"},
	}[strings.ToLower(id)]
	return d, ok
}

// A release is a distro at one version.
type release struct {
	distro
	version, codename string
	// file is where that was read, and variety is that file's kind.
	file, variety string
}

func (h *host) distribution() {
	r := h.otherRelease()
	if h.system == "Linux" {
		r = h.linuxRelease()
	}
	parts := strings.Split(cmp.Or(r.version, "NA"), ".")
	h.facts["distribution"] = r.name
	h.facts["os_family"] = r.family
	h.facts["distribution_version"] = cmp.Or(r.version, "NA")
	h.facts["distribution_major_version"] = parts[0]
	h.facts["distribution_release"] = r.codename
	if r.name == "Debian" || r.name == "Amazon" {
		h.setKnown("distribution_minor_version", at(parts, 1))
	}
	if r.file != "" {
		h.facts["distribution_file_path"] = r.file
		h.facts["distribution_file_variety"] = r.variety
		h.facts["distribution_file_parsed"] = true
	}
}

func (h *host) otherRelease() release {
	r := release{distro: distro{h.system, h.system}, version: before(h.kernel, "-"), codename: h.kernel}
	switch h.system {
	case "Darwin":
		r.name = "MacOSX"
		r.version = h.Text("macos")
	case "SunOS":
		r.distro = distro{"Solaris", "Solaris"}
	}
	return r
}

func (h *host) osRelease() (fields map[string]string, file string) {
	for _, file := range []string{"/etc/os-release", "/usr/lib/os-release"} {
		if len(h.files[file]) > 0 {
			return pairs(h.files[file], "="), file
		}
	}
	return nil, ""
}

var (
	inBrackets    = regexp.MustCompile(`\((.*)\)`)
	dottedNumber  = regexp.MustCompile(`^\d+\.\d+`)
	redHatRelease = regexp.MustCompile(`^(.*?) release ([\d.]+)`)
)

func (h *host) linuxRelease() release {
	os, file := h.osRelease()
	if file == "" {
		return h.oldRelease()
	}
	r := release{distro: distroFrom(os), version: os["VERSION_ID"], file: file}
	r.variety = r.family
	codename, stated := os["VERSION_CODENAME"]
	r.codename = codename
	if !stated {
		r.codename = cmp.Or(os["UBUNTU_CODENAME"], at(inBrackets.FindStringSubmatch(os["VERSION"]), 1), "NA")
	}
	switch {
	case os["ID"] == "debian":
		r.version = cmp.Or(h.file("/etc/debian_version"), r.version)
	case r.name == "CentOS" && strings.Contains(os["NAME"], "Stream"):
		r.codename = "Stream"
	case r.name == "CentOS":
		r.version = cmp.Or(h.oldRelease().version, r.version)
	case r.family == "Suse":
		r.codename = at(strings.Split(r.version, "."), 1)
	case r.name == "Alpine":
		r.version = cmp.Or(h.file("/etc/alpine-release"), r.version)
	}
	if r.family == "RedHat" && h.file("/etc/redhat-release") != "" {
		r.file = "/etc/redhat-release"
	}
	return r
}

// distroFrom gives a system that it does not know its own name, and the family of one that it is like.
func distroFrom(os map[string]string) distro {
	if d, ok := distroOf(os["ID"]); ok {
		return d
	}
	name := cmp.Or(os["NAME"], os["ID"], "OtherLinux")
	for id := range strings.FieldsSeq(os["ID_LIKE"]) {
		if like, ok := distroOf(id); ok {
			return distro{name, like.family}
		}
	}
	return distro{name, name}
}

// oldRelease reads the files that came before os-release.
func (h *host) oldRelease() release {
	const file = "/etc/redhat-release"
	m := redHatRelease.FindStringSubmatch(h.file(file))
	if m == nil {
		return release{distro: distro{"OtherLinux", "OtherLinux"}, codename: "NA"}
	}
	return release{
		distro:  distro{before(strings.Replace(m[1], "Red Hat", "RedHat", 1), " "), "RedHat"},
		version: cmp.Or(dottedNumber.FindString(m[2]), m[2]), file: file, variety: "RedHat",
		codename: cmp.Or(at(inBrackets.FindStringSubmatch(h.file(file)), 1), "NA"),
	}
}

// lsb avoids running lsb_release, which is slow, where its sources are known.
func (h *host) lsb() {
	said := pairs(h.Lines("lsb_release"), ":")
	file := pairs(h.files["/etc/lsb-release"], "=")
	var id, version, description, codename string
	switch os, _ := h.osRelease(); {
	case len(said) > 0:
		id = said["Distributor ID"]
		version = said["Release"]
		description = said["Description"]
		codename = said["Codename"]
	case len(file) > 0:
		id = file["DISTRIB_ID"]
		version = file["DISTRIB_RELEASE"]
		description = file["DISTRIB_DESCRIPTION"]
		codename = file["DISTRIB_CODENAME"]
	case h.Has("lsb_release") && os != nil:
		id = before(os["NAME"], " ")
		version = cmp.Or(os["VERSION_ID"], "n/a")
		description = os["PRETTY_NAME"]
		codename = os["VERSION_CODENAME"]
	default:
		h.facts["lsb"] = Facts{}
		return
	}
	h.facts["lsb"] = Facts{"id": id, "release": version, "major_release": before(version, "."), "description": description, "codename": codename}
}
