package hostfacts

import (
	"cmp"
	"slices"
	"strings"
)

const (
	virtualFiles = "/proc/1/cgroup /run/systemd/container /proc/xen/capabilities /proc/cpuinfo " +
		dmiDir + "product_name " + dmiDir + "sys_vendor " + dmiDir + "bios_vendor"
	virtualPaths = "/.dockerenv /run/.containerenv /proc/vz /proc/bc /proc/xen /dev/kvm /dev/vboxdrv"
)

// virtualization reports the innermost layer that the machine is a guest of, or else what it can host.
func (h *host) virtualization() {
	guest := h.containers()
	hosts := []string{}
	if len(guest) > 0 && !slices.Contains(guest, "container") {
		guest = append(guest, "container")
	}
	controlsXen := strings.Contains(h.file("/proc/xen/capabilities"), "control_d")
	if hypervisor := h.hypervisor(); hypervisor != "" && !controlsXen {
		guest = append(guest, hypervisor)
	}
	for _, sign := range []struct {
		seen bool
		name string
	}{{controlsXen, "xen"}, {h.exists("/proc/bc"), "openvz"}, {h.exists("/dev/kvm"), "kvm"}, {h.exists("/dev/vboxdrv"), "virtualbox"}} {
		if sign.seen {
			hosts = append(hosts, sign.name)
		}
	}
	role := "NA"
	if len(guest) > 0 {
		role = "guest"
	} else if len(hosts) > 0 {
		role = "host"
	}
	h.facts["virtualization_type"] = cmp.Or(at(guest, 0), at(hosts, 0), "NA")
	h.facts["virtualization_role"] = role
	h.facts["virtualization_tech_guest"] = guest
	h.facts["virtualization_tech_host"] = hosts
}

func (h *host) containers() []string {
	found := []string{}
	add := func(seen bool, name string) {
		if seen && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	groups := h.file("/proc/1/cgroup")
	declared := cmp.Or(strings.TrimPrefix(h.Text("container"), "container="), h.file("/run/systemd/container"))
	add(strings.Contains(groups, "/docker/") || strings.Contains(groups, "/docker-"), "docker")
	add(strings.Contains(groups, "/lxc/") || declared == "lxc", "lxc")
	add(strings.Contains(groups, "/containerd.service"), "containerd")
	add(declared == "podman" || declared == "docker", declared)
	add(declared != "" && len(found) == 0, "container")
	add(h.exists("/run/.containerenv"), "podman")
	add(h.exists("/.dockerenv"), "docker")
	add(h.exists("/proc/vz") && !h.exists("/proc/bc"), "openvz")
	add(h.sysctl("security.jail.jailed") == "1", "jail")
	return found
}

func (h *host) hypervisor() string {
	makers := strings.ToLower(strings.Join([]string{
		h.file(dmiDir + "product_name"), h.file(dmiDir + "sys_vendor"), h.file(dmiDir + "bios_vendor"),
		h.sysctl("kern.vm_guest"), h.sysctl("hw.product"), h.sysctl("hw.vendor"),
	}, "\n"))
	for _, sign := range [][2]string{
		{"openstack", "openstack"}, {"ovirt", "oVirt"}, {"rhev", "RHEV"}, {"kubevirt", "KubeVirt"}, {"vmware", "VMware"},
		{"virtualbox", "virtualbox"}, {"innotek", "virtualbox"}, {"vbox", "virtualbox"}, {"xen", "xen"}, {"parallels", "parallels"},
		{"virtual machine\nmicrosoft", "VirtualPC"}, {"bhyve", "bhyve"}, {"kvm", "kvm"}, {"qemu", "kvm"}, {"bochs", "kvm"},
		{"amazon ec2", "kvm"}, {"google compute", "kvm"}, {"digitalocean", "kvm"}, {"hetzner", "kvm"}, {"nutanix", "kvm"}, {"scaleway", "kvm"},
	} {
		if strings.Contains(makers, sign[0]) {
			return sign[1]
		}
	}
	if h.exists("/proc/xen") {
		return "xen"
	}
	if model := pairs(h.files["/proc/cpuinfo"], ":")["model name"]; strings.Contains(model, "QEMU") || strings.Contains(model, "KVM") {
		return "kvm"
	}
	return ""
}
