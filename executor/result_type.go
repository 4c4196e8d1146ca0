package executor

import (
	"reflect"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/value/decode"
)

const commandResult = "CommandResult"

// resultTypes names the result type of each builtin action that always has the
// same one. It goes by names, since the core does not link package builtin.
var resultTypes = map[string]string{
	"Command": commandResult, "Shell": commandResult, "Raw": commandResult, "Script": commandResult,
	"LineInFile": "EditResult", "BlockInFile": "EditResult", "Replace": "EditResult",
	"Copy": "CopyResult", "Template": "CopyResult", "Assemble": "CopyResult",
	"Apt": "AptResult", "Fetch": "FetchResult", "File": "FileResult", "Find": "FindResult",
	"GetURL": "GetURLResult", "Group": "GroupResult", "Pause": "PauseResult", "Ping": "PingResult",
	"Reboot": "RebootResult", "Slurp": "SlurpResult", "Stat": "StatResult", "Unarchive": "UnarchiveResult",
	"URI": "URIResult", "User": "UserResult", "WaitFor": "WaitResult", "WaitForConnection": "WaitResult",
	"SystemdService": "ServiceResult", "Tempfile": "FileResult",
	"Setup": "FactsResult", "Getent": "FactsResult", "PackageFacts": "FactsResult", "ServiceFacts": "FactsResult",
}

// resultTypeOf returns the entry of resultTypes for plugin, or "". It looks at the
// type, since an action that embeds a builtin has all its methods.
func resultTypeOf(plugin action.ActionPlugin) string {
	return resultTypes[decode.NameIn(reflect.TypeOf(plugin), "action/builtin")]
}
