// Package builtin has drover's native actions. They need no Python: on a target
// they use a POSIX shell and the tools that BusyBox also has.
//
// Each is a struct whose fields are the options of the Ansible module of the same
// name, and whose result has that module's keys. A zero field means Ansible's
// default. An option with no field is refused with an action.UnsupportedError.
package builtin

import (
	"slices"

	"github.com/drover/drover/action"
)

// Actions returns a new table of every action here, under each name that a playbook may use for it.
func Actions() map[string]action.ActionPlugin {
	table := map[string]action.ActionPlugin{}
	for _, plugin := range slices.Concat(controlActions(), fileActions(), systemActions()) {
		table[plugin.Info().Name] = plugin
	}
	for alias, name := range map[string]string{
		"systemd": "systemd_service", "gather_facts": "setup",
		"community.general.ini_file": "ini_file", "ansible.posix.authorized_key": "authorized_key",
		"ansible.posix.synchronize": "synchronize",
	} {
		if plugin, ok := table[name]; ok {
			table[alias] = plugin
		}
	}
	table["ansible.posix.sysctl"] = Sysctl{}
	return table
}

func controlActions() []action.ActionPlugin {
	return []action.ActionPlugin{
		AddHost{}, Approve{}, Assert{}, AsyncStatus{}, Debug{}, Fail{}, GroupBy{}, Meta{}, Pause{}, SetFact{}, SetStats{},
	}
}

func fileActions() []action.ActionPlugin {
	return []action.ActionPlugin{
		Command{}, Ping{}, Raw{}, Script{}, Shell{},
		Assemble{}, BlockInFile{}, Copy{}, Fetch{}, File{}, Find{}, LineInFile{}, Replace{},
		Slurp{}, Stat{}, Synchronize{}, Tempfile{}, Template{}, Unarchive{},
		AptRepository{}, AuthorizedKey{}, INIFile{},
		GetURL{}, Reboot{}, URI{}, WaitFor{}, WaitForConnection{},
	}
}

func systemActions() []action.ActionPlugin {
	return []action.ActionPlugin{
		Apt{}, Getent{}, Group{}, Package{}, PackageFacts{}, Service{}, ServiceFacts{}, Setup{}, SystemdService{}, User{},
		Cron{}, Hostname{}, Sysctl{},
	}
}
