package invoke

import (
	"strings"

	"github.com/drover/drover/action"
)

// Info describes the module of that name. A module declares none of this, so Ansible's customs of naming stand in.
func Info(name string) action.Info {
	info := action.Info{Name: name, Check: true}
	switch short := name[strings.LastIndex(name, ".")+1:]; {
	case short == "setup", short == "gather_facts":
		info.Gathers = true
	case short == "getent", strings.HasSuffix(short, "_facts"):
		info.Sets = action.SetsFacts
	}
	return info
}
