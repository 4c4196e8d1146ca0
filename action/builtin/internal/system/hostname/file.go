package hostname

import (
	"fmt"
	"strings"
)

// A nameFile is where a system without systemd finds its name at boot.
type nameFile struct {
	path string
	// variable is the one that holds the name, between quotes. If it is empty, the whole file does.
	variable, quote string
	// setsKernel says that the running kernel gets a new name too. Ansible does that only for Alpine.
	setsKernel bool
}

// fileOf returns the file of a method, which is a value of the option use, or of a distribution.
func fileOf(system string) (nameFile, bool) {
	switch system {
	case "debian", "devuan", "kali", "linuxmint", "parrot", "pop", "raspbian", "ubuntu", "void":
		return nameFile{path: "/etc/hostname"}, true
	case "alpine":
		return nameFile{path: "/etc/hostname", setsKernel: true}, true
	case "sles":
		return nameFile{path: "/etc/HOSTNAME"}, true
	case "redhat", "amzn", "centos", "cloudlinux", "ol", "rhel", "scientific":
		return nameFile{path: "/etc/sysconfig/network", variable: "HOSTNAME"}, true
	case "openrc", "gentoo":
		return nameFile{path: "/etc/conf.d/hostname", variable: "hostname", quote: `"`}, true
	}
	return nameFile{}, false
}

// rename returns the name in the file's text, and the text with another.
func (f nameFile) rename(text, name string) (before, edited string, err error) {
	if f.variable == "" {
		return strings.TrimSpace(text), name + "\n", nil
	}
	var lines, names []string
	for line := range strings.Lines(text) {
		variable, value, assigns := strings.Cut(line, "=")
		if assigns && strings.TrimSpace(variable) == f.variable {
			names = append(names, strings.Trim(strings.TrimSpace(value), f.quote))
			line = f.variable + "=" + f.quote + name + f.quote + "\n"
		}
		lines = append(lines, line)
	}
	if names == nil {
		return "", "", fmt.Errorf("Unable to locate %s entry in %s", f.variable, f.path)
	}
	// A shell reads the file, so the last one counts.
	return names[len(names)-1], strings.Join(lines, ""), nil
}
