package builtin

import (
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/textedit"
	"github.com/drover/drover/result"
)

// EditResult is what [LineInFile], [BlockInFile] and [Replace] register.
type EditResult struct {
	result.Verdict
	// BackupFile is the backup's name. LineInFile gives it as Backup too.
	BackupFile string `json:"backup_file,omitempty"`
	Backup     string `json:"backup,omitempty"`
	// Found is how many lines LineInFile removed.
	Found int `json:"found,omitempty"`
	// RC is 256 for a directory, and 257 for a file that does not exist.
	RC int `json:"rc,omitempty"`
}

// completeEdit gives f the options that may be wrong.
func completeEdit(f *textedit.File, a action.ActionPlugin, mode Mode, owner, group string, unsafeWrites bool, validate, encoding string) (err error) {
	if err := checkEncoding(a, encoding); err != nil {
		return err
	}
	if f.Attrs, err = wantedAttrs(a, mode, owner, group, unsafeWrites); err == nil {
		f.Validate, err = fileplan.Validator(validate)
	}
	return err
}
