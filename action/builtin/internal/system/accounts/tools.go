package accounts

import (
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
)

// accountTools prints which programs manage accounts.
const accountTools = `say tools
if ! is_linux; then :; elif has useradd; then echo shadow; elif has adduser; then echo busybox; fi
`

// usesBusyBox reads what accountTools printed, and refuses a target that has neither kind.
func usesBusyBox(actionName string, said probe.Answers) (bool, error) {
	if said.Text("tools") == "" {
		return false, option.Refuse(actionName, "name", "the target is not Linux with useradd or BusyBox's adduser")
	}
	return said.Text("tools") == "busybox", nil
}

// refuseOnBusyBox refuses those of the options that are in use.
func refuseOnBusyBox(actionName string, inUse map[string]bool) error {
	var options []string
	for name, used := range inUse {
		if used {
			options = append(options, name)
		}
	}
	if options == nil {
		return nil
	}
	slices.Sort(options)
	return &action.UnsupportedError{Action: actionName, Options: options, Reason: "BusyBox's account tools cannot do that"}
}

// accountEntry splits a line of an account database. It returns nil unless the
// line has n fields and that name, as a look-up by a number may find another.
func accountEntry(line, name string, n int) []string {
	if fields := strings.Split(strings.TrimSuffix(line, "\n"), ":"); len(fields) >= n && fields[0] == name {
		return fields
	}
	return nil
}

func accountID(field string) int {
	n, _ := strconv.Atoi(field)
	return n
}
