package machine

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/template/jinja"
)

type facts = map[string]any

// StateFacts implements [ability.FactSource].
func (s Session) StateFacts(ctx context.Context, subsets []string, localDir string) (ability.StatedFacts, error) {
	stated := ability.StatedFacts{Facts: facts{}}
	t, err := s.begin(ctx)
	if err != nil {
		return stated, err
	}
	defer t.end()
	for _, subset := range subsets {
		maps.Copy(stated.Facts, t.factsOf(subset))
	}
	if slices.Contains(subsets, "date_time") {
		stated.Now = jinja.Now(ctx).UTC()
	}
	if slices.Contains(subsets, "local") {
		stated.Local = map[string]string{}
		for _, f := range t.own().List(localDir, 1) {
			// One that is a program would have to run.
			if text, err := t.own().ReadFile(f.Path); err == nil && path.Ext(f.Path) == ".fact" && f.Mode&0o100 == 0 {
				stated.Local[f.Path] = text
			}
		}
	}
	return stated, nil
}

// Manager returns the fact pkg_mgr or service_mgr, whichever is named.
func (m *Machine) Manager(fact string) string {
	if fact == "pkg_mgr" {
		return forFamily(m.family, "apt", "dnf")
	}
	return "systemd"
}

func (t *turn) factsOf(subset string) facts {
	switch subset {
	case "platform":
		return t.platformFacts()
	case "distribution":
		return forFamily(t.family, facts{
			"distribution": "Debian", "distribution_major_version": "12", "distribution_minor_version": "5", "distribution_version": "12.5",
			"distribution_release": "bookworm", "os_family": "Debian",
			"distribution_file_parsed": true, "distribution_file_path": "/etc/os-release", "distribution_file_variety": "Debian",
		}, facts{
			"distribution": "Rocky", "distribution_major_version": "9", "distribution_version": "9.4",
			"distribution_release": "Blue Onyx", "os_family": "RedHat",
			"distribution_file_parsed": true, "distribution_file_path": "/etc/redhat-release", "distribution_file_variety": "RedHat",
		})
	case "lsb":
		return facts{"lsb": forFamily(t.family, facts{
			"id": "Debian", "release": "12", "major_release": "12", "codename": "bookworm", "description": "Debian GNU/Linux 12 (bookworm)",
		}, facts{})}
	case "pkg_mgr", "service_mgr":
		return facts{subset: t.Manager(subset)}
	case "systemd":
		return facts{"systemd": facts{"version": 252, "features": ""}}
	case "user":
		return t.userFacts()
	case "env":
		return facts{"env": facts{
			"HOME": t.user.Home, "PWD": t.user.Home, "USER": t.user.Name, "LOGNAME": t.user.Name, "SHELL": t.userFacts()["user_shell"],
			"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8",
		}}
	case "python":
		minor, micro := forFamily(t.family, 11, 9), forFamily(t.family, 2, 18)
		return facts{"python": facts{
			"executable": "/usr/bin/python3", "type": "cpython", "version_info": []any{3, minor, micro, "final", 0},
			"version": facts{"major": 3, "minor": minor, "micro": micro, "releaselevel": "final", "serial": 0},
		}}
	case "dns":
		return facts{"dns": t.resolverFacts()}
	case "ssh_pub_keys":
		if key := strings.Fields(t.text(hostKeyFile)); len(key) > 1 {
			return facts{"ssh_host_key_ed25519_public": key[1], "ssh_host_key_ed25519_public_keytype": key[0]}
		}
	case "network":
		return t.networkFacts()
	}
	return fixedFacts(subset)
}

func (t *turn) platformFacts() facts {
	short, _, _ := strings.Cut(t.hostname(), ".")
	_, domain, _ := strings.Cut(t.fullName(), ".")
	return facts{
		"hostname": short, "nodename": t.hostname(), "fqdn": t.fullName(), "domain": domain,
		"system": "Linux", "kernel": forFamily(t.family, "6.1.0-18-amd64", "5.14.0-427.13.1.el9_4.x86_64"), "kernel_version": "#1 SMP PREEMPT_DYNAMIC",
		"machine": "x86_64", "architecture": "x86_64", "userspace_architecture": "x86_64", "userspace_bits": "64",
		"machine_id": strings.TrimSpace(t.text("/etc/machine-id")), "python_version": forFamily(t.family, "3.11.2", "3.9.18"),
	}
}

func (t *turn) userFacts() facts {
	user := facts{
		"user_id": t.user.Name, "user_uid": t.user.UID, "user_gid": t.user.GID, "user_dir": t.user.Home,
		"real_user_id": t.user.UID, "effective_user_id": t.user.UID, "real_group_id": t.user.GID, "effective_group_id": t.user.GID,
	}
	if e := readAccounts(t.root).users.named(t.user.Name); e != nil {
		user["user_gecos"] = e[pwComment]
		user["user_shell"] = e[pwShell]
	}
	return user
}

func (t *turn) resolverFacts() facts {
	lists := map[string][]string{}
	for line := range strings.Lines(t.text("/etc/resolv.conf")) {
		if words := strings.Fields(line); len(words) > 1 {
			lists[words[0]] = append(lists[words[0]], words[1:]...)
		}
	}
	dns := facts{}
	for keyword, name := range map[string]string{"nameserver": "nameservers", "search": "search"} {
		if lists[keyword] != nil {
			dns[name] = lists[keyword]
		}
	}
	return dns
}

func (t *turn) networkFacts() facts {
	const mac = "52:54:00:00:00:01"
	address := t.Address()
	ipv4 := facts{"address": address, "broadcast": "10.255.255.255", "netmask": "255.0.0.0", "network": "10.0.0.0", "prefix": "8"}
	route := facts{"interface": "eth0", "alias": "eth0", "gateway": "10.0.0.1", "macaddress": mac, "mtu": 1500, "type": "ether"}
	maps.Copy(route, ipv4)
	return facts{
		"interfaces": []string{"eth0", "lo"}, "default_ipv4": route, "default_ipv6": facts{},
		"all_ipv4_addresses": []string{address}, "all_ipv6_addresses": []string{},
		"eth0": facts{"device": "eth0", "active": true, "ipv4": ipv4, "macaddress": mac, "mtu": 1500, "promisc": false, "type": "ether"},
		"lo": facts{
			"device": "lo", "active": true, "mtu": 65536, "promisc": false, "type": "loopback",
			"ipv4": facts{"address": "127.0.0.1", "broadcast": "", "netmask": "255.0.0.0", "network": "127.0.0.0", "prefix": "8"},
		},
	}
}
