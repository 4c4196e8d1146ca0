package drover

import (
	"fmt"

	"github.com/drover/drover/action"
)

// Facts are the facts that programs most often decide by. One is zero if the host has none,
// or if its subset was not gathered. For the others, read the variable ansible_facts with [action.Get].
type Facts struct {
	Hostname string `json:"hostname"`
	FQDN     string `json:"fqdn"`
	// System is the kernel's name, such as "Linux", and Kernel its release.
	System       string `json:"system"`
	Kernel       string `json:"kernel"`
	Architecture string `json:"architecture"`
	// OSFamily is such as "Debian", Distribution "Ubuntu", its version "24.04" and its release "noble".
	OSFamily            string `json:"os_family"`
	Distribution        string `json:"distribution"`
	DistributionVersion string `json:"distribution_version"`
	DistributionRelease string `json:"distribution_release"`
	PackageManager      string `json:"pkg_mgr"`
	ServiceManager      string `json:"service_mgr"`
	// User is who gathered the facts.
	User     string `json:"user_id"`
	CPUs     int    `json:"processor_vcpus"`
	MemoryMB int    `json:"memtotal_mb"`
	// DefaultIPv4 and DefaultIPv6 describe the default route.
	DefaultIPv4 DefaultRoute `json:"default_ipv4"`
	DefaultIPv6 DefaultRoute `json:"default_ipv6"`
}

// DefaultRoute is a host's own address on its default route, and the way that route takes.
type DefaultRoute struct {
	Address   string `json:"address"`
	Interface string `json:"interface"`
	Gateway   string `json:"gateway"`
}

// Facts returns what has been gathered from the host, by the play's Facts or by a step
// with builtin.Setup. It is an error if nothing has.
func (h *Host) Facts() (Facts, error) {
	facts, err := action.Get[Facts](h.Vars(), "ansible_facts")
	if err == nil && facts == (Facts{}) {
		err = fmt.Errorf("no facts have been gathered from %s: set the play's Facts, or run builtin.Setup as a step", h.name)
	}
	return facts, err
}
