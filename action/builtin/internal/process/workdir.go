package process

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/posix/shell"
)

// inReadableDir returns shell text that runs body, which must end the shell. If
// the user cannot read the working directory, as is usual after become, body gets
// an empty one for as long as it runs, as Ansible's modules do. Home or / would
// not do: a command's "rm -r *" must find nothing there.
//
// A signal does not end the outer shell, whose status must be that of body.
// The usual case comes first, since a shell parses no further than it gets.
func inReadableDir(body string) string {
	return "_work() {\n" + body + `
}
[ ! -r . ] || { _work "$@"; exit; }
` + scratch.Functions + `if _scratch_make "` + script.Value("TMPDIR", "") + `" /var/tmp /tmp "${HOME:-/tmp}" 2>/dev/null; then
exec 8>&2 2>/dev/null
trap _scratch_remove EXIT
trap : HUP INT TERM
(exec 2>&8 8>&-; cd "$_scratch" && _work "$@")
exit
fi
_work "$@"`
}

// hasKeptShells reports whether the connection runs the library's scripts without
// starting a shell for each. Any other gets a plain command as it was given.
func hasKeptShells(ctx context.Context, req *action.Request) (bool, error) {
	_, kept, err := connection.As[shell.Keeper](ctx, req.Conn)
	return kept, err
}
