package hostfacts

import (
	"cmp"
	"strings"
)

const appArmorPath = "/sys/kernel/security/apparmor"

func (h *host) appArmor() {
	status := "disabled"
	if h.exists(appArmorPath) {
		status = "enabled"
	}
	h.facts["apparmor"] = Facts{"status": status}
}

func (h *host) seLinux() {
	mode, enabled := map[string]string{"0": "permissive", "1": "enforcing"}[h.file("/sys/fs/selinux/enforce")]
	if !enabled {
		h.facts["selinux"] = Facts{"status": "disabled"}
		return
	}
	config := pairs(h.files["/etc/selinux/config"], "=")
	h.facts["selinux"] = Facts{
		"status": "enabled", "mode": mode, "policyvers": number(h.file("/sys/fs/selinux/policyvers")),
		"config_mode": cmp.Or(config["SELINUX"], "unknown"), "type": cmp.Or(config["SELINUXTYPE"], "unknown"),
	}
}

func (h *host) fips() { h.facts["fips"] = h.file("/proc/sys/crypto/fips_enabled") == "1" }

func (h *host) capabilities() {
	var enforced, held any = "N/A", "N/A"
	if current, ok := pairs(h.Lines("capsh"), ":")["Current"]; current == "=ep" {
		enforced = "False"
		held = []string{}
	} else if ok {
		enforced = "True"
		held = strings.Split(strings.TrimSpace(at(strings.Split(current, "="), 1)), ",")
	}
	h.facts["system_capabilities_enforced"] = enforced
	h.facts["system_capabilities"] = held
}

func (h *host) hostKeys() {
	for _, algorithm := range []string{"dsa", "rsa", "ecdsa", "ed25519"} {
		name := "/ssh_host_" + algorithm + "_key.pub"
		if words := strings.Fields(cmp.Or(h.file("/etc/ssh"+name), h.file("/etc/openssh"+name))); len(words) > 1 {
			fact := "ssh_host_key_" + algorithm + "_public"
			h.facts[fact] = words[1]
			h.facts[fact+"_keytype"] = words[0]
		}
	}
}
