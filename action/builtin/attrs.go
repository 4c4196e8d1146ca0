package builtin

import (
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
)

// Mode is a file's permissions: octal, such as "0644", or symbolic, such as "u=rwX,go-w".
type Mode = remote.Mode

// Preserve is the Mode that gives a copied file its source's permissions.
const Preserve Mode = "preserve"

// wantedAttrs checks the options that all file actions share.
func wantedAttrs(p action.ActionPlugin, mode Mode, owner, group string, unsafeWrites bool) (remote.Attrs, error) {
	if unsafeWrites {
		return remote.Attrs{}, unsupported(p, "unsafe_writes", "files are only ever replaced in one step")
	}
	_, err := mode.Apply(0, 0)
	return remote.Attrs{Mode: mode, Owner: owner, Group: group}, err
}

// MaxFileSize is 64 MiB, the size of the largest file that is held in memory: by [Slurp],
// [LineInFile], [BlockInFile], [Replace], [Assemble], and [Find] with ReadWholeFile.
const MaxFileSize = fileplan.MaxWhole
