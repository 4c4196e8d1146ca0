package executor

import (
	"reflect"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/value/decode"
)

// The core does not link package builtin, so it knows these types by name.
const (
	builtinPackage = "action/builtin"
	commandResult  = "CommandResult"
	editResult     = "EditResult"
	jobResult      = "JobResult"
)

// resultTypes maps an action's reflect.Type to what resultTypeOf returns, which never changes.
var resultTypes sync.Map

// resultTypeOf returns the name of the type that describes all results of a builtin
// action, or "". An action that embeds a builtin has its methods, but not its results.
func resultTypeOf(plugin action.ActionPlugin) string {
	t := reflect.TypeOf(plugin)
	if known, ok := resultTypes.Load(t); ok {
		return known.(string)
	}
	name := ""
	if returns, ok := t.MethodByName("Returns"); ok && decode.NameIn(t, builtinPackage) != "" {
		name = decode.NameIn(returns.Type.Out(0), builtinPackage)
	}
	if name == jobResult {
		name = "" // A job's result is also that of its own action.
	}
	resultTypes.Store(t, name)
	return name
}
