package builtin

import "github.com/drover/drover/action"

func fileActions() []action.ActionPlugin {
	return []action.ActionPlugin{
		BlockInFile{}, Command{}, Copy{}, Fetch{}, File{}, LineInFile{}, Ping{}, Raw{}, Replace{},
		Assemble{}, Find{}, Script{}, Tempfile{},
		Shell{}, Slurp{}, Stat{}, Template{},
	}
}
