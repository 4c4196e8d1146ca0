package hostfacts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A collector gathers one subset.
type collector struct {
	name string
	// aliases are other names that choose it, and needs the collectors that come with it.
	aliases, needs string
	// minimal puts it in "min".
	minimal bool
	// files are read and paths are tested for it. Both are shell patterns.
	files, paths string
	read         func(*host)
}

// collectors lists every collector after those that it needs.
func collectors() []collector {
	return []collector{
		{name: "platform", aliases: "system kernel kernel_version machine machine_id architecture python_version", minimal: true,
			files: "/etc/hosts /etc/machine-id /var/lib/dbus/machine-id", read: (*host).platform},
		{name: "distribution", aliases: "distribution_version distribution_release distribution_major_version os_family", minimal: true,
			files: releaseFiles, read: (*host).distribution},
		{name: "lsb", minimal: true, files: releaseFiles, read: (*host).lsb},
		{name: "pkg_mgr", needs: "distribution", minimal: true, paths: packagePaths(), read: (*host).packageManager},
		{name: "service_mgr", needs: "platform distribution", minimal: true, files: "/proc/1/comm",
			paths: "/run/systemd/system /sbin/initctl /etc/init /sbin/openrc /etc/init.d /etc/dinit.d", read: (*host).serviceManager},
		{name: "user", aliases: "user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids",
			minimal: true, read: (*host).user},
		{name: "env", minimal: true, read: (*host).environment},
		{name: "date_time", minimal: true, read: (*host).dateTime},
		{name: "python", minimal: true, read: (*host).python},
		{name: "local", minimal: true, read: (*host).local},
		{name: "dns", minimal: true, files: "/etc/resolv.conf", read: (*host).dns},
		{name: "cmdline", minimal: true, files: "/proc/cmdline", read: (*host).commandLine},
		{name: "fips", minimal: true, files: "/proc/sys/crypto/fips_enabled", read: (*host).fips},
		{name: "apparmor", minimal: true, paths: appArmorPath, read: (*host).appArmor},
		{name: "selinux", minimal: true, files: "/sys/fs/selinux/enforce /sys/fs/selinux/policyvers /etc/selinux/config", read: (*host).seLinux},
		{name: "caps", aliases: "system_capabilities system_capabilities_enforced", minimal: true, read: (*host).capabilities},
		{name: "ssh_pub_keys", minimal: true, files: "/etc/ssh/ssh_host_*_key.pub /etc/openssh/ssh_host_*_key.pub", read: (*host).hostKeys,
			aliases: "ssh_host_pub_keys ssh_host_key_dsa_public ssh_host_key_rsa_public ssh_host_key_ecdsa_public ssh_host_key_ed25519_public"},
		{name: "hardware", aliases: "processor processor_cores processor_count mounts devices", needs: "platform",
			files: hardwareFiles + deviceFiles, paths: devicePaths, read: (*host).hardware},
		{name: "network", aliases: "interfaces default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses", needs: "platform distribution",
			files: networkFiles, paths: networkPaths, read: (*host).network},
		{name: "virtual", aliases: "virtualization_type virtualization_role virtualization_tech_guest virtualization_tech_host",
			files: virtualFiles, paths: virtualPaths, read: (*host).virtualization},
		{name: "chroot", aliases: "is_chroot", read: func(h *host) { h.facts["is_chroot"] = h.Has("chroot") }},
		{name: "loadavg", files: "/proc/loadavg", read: (*host).loadAverage},
		{name: "systemd", read: (*host).systemd},
		{name: "iscsi", files: "/etc/iscsi/initiatorname.iscsi", read: (*host).iscsi},
		{name: "nvme", files: "/etc/nvme/hostnqn", read: func(h *host) { h.facts["hostnqn"] = h.file("/etc/nvme/hostnqn") }},
		{name: "fibre_channel_wwn", read: (*host).fibreChannel},
	}
}

// ErrForeign reports a subset that another tool would have to gather.
var ErrForeign = errors.New("facter and ohai are not run")

// choose applies gather_subset: "min" and what is named, less what is refused
// with "!". A name that is spelled out beats a refusal.
func choose(subsets []string) ([]collector, error) {
	all := collectors()
	var chosen []collector
	for _, subset := range subsets {
		known := subset == "all" || subset == "min" || strings.HasPrefix(subset, "!") ||
			slices.ContainsFunc(all, func(c collector) bool { return c.answersTo(subset) })
		if subset == "facter" || subset == "ohai" {
			return nil, ErrForeign
		} else if !known {
			return nil, badSubset(subset, all)
		}
	}
	var needed []string
	for _, c := range slices.Backward(all) {
		if c.isChosen(subsets) || slices.Contains(needed, c.name) {
			chosen = append(chosen, c)
			needed = append(needed, strings.Fields(c.needs)...)
		}
	}
	slices.Reverse(chosen)
	return chosen, nil
}

func (c collector) answersTo(name string) bool {
	return name == c.name || slices.Contains(strings.Fields(c.aliases), name)
}

func (c collector) isChosen(subsets []string) bool {
	given := func(subset string) bool { return slices.Contains(subsets, subset) }
	switch {
	case slices.ContainsFunc(subsets, c.answersTo):
		return true
	case given("!" + c.name):
		return false
	case c.minimal:
		return !given("!min")
	}
	return (given("all") || len(subsets) == 0) && !given("!all")
}

func badSubset(subset string, all []collector) error {
	names := []string{"all", "min"}
	for _, c := range all {
		names = append(names, c.name)
	}
	slices.Sort(names)
	return fmt.Errorf("Bad subset '%s': gather_subset takes %s", subset, strings.Join(names, ", "))
}
