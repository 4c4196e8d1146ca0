// Package accounts reads and changes a Linux target's users and groups. It looks, decides in Go, and
// has an [ability.Accounts] make the change. The posix_ files are that of a target with a shell.
package accounts

import (
	"context"
	"slices"
	"strconv"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

// of returns the accounts of conn's target, for the length of one task.
func of(ctx context.Context, conn connection.Connection) (ability.Accounts, error) {
	return system.AbilityOr[ability.Accounts](ctx, conn, &posix{conn: conn})
}

// needTools refuses a target that cannot manage accounts.
func needTools(actionName string, tools ability.AccountTools) error {
	if tools == ability.NoAccountTools {
		return option.Refuse(actionName, "name", "the target is not Linux with useradd or BusyBox's adduser")
	}
	return nil
}

// refuseOnBusyBox refuses those of the options that are in use, if the tools are BusyBox's.
func refuseOnBusyBox(actionName string, tools ability.AccountTools, inUse map[string]bool) error {
	var options []string
	for name, used := range inUse {
		if used {
			options = append(options, name)
		}
	}
	if options == nil || tools != ability.BusyBoxTools {
		return nil
	}
	slices.Sort(options)
	return &action.UnsupportedError{Action: actionName, Options: options, Reason: "BusyBox's account tools cannot do that"}
}

func accountID(field string) int {
	n, _ := strconv.Atoi(field)
	return n
}
