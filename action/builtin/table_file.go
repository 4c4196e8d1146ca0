package builtin

import "github.com/drover/drover/action"

func fileActions() []action.ActionPlugin {
	return []action.ActionPlugin{
		Command{}, Ping{}, Raw{}, Script{}, Shell{},
		Assemble{}, BlockInFile{}, Copy{}, Fetch{}, File{}, Find{}, LineInFile{}, Replace{},
		Slurp{}, Stat{}, Tempfile{}, Template{}, Unarchive{},
		GetURL{}, Reboot{}, URI{}, WaitFor{}, WaitForConnection{},
	}
}
