package cron

import (
	"context"

	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/value"
)

// A program is the ability.Crontabs of a target that has crontab. Each method takes one round trip.
type program struct{ system.Program }

func newProgram(conn connection.Connection) program {
	return program{system.Program{Conn: conn, Action: "cron", Name: "crontab"}}
}

// crontabFunctions is for the user $1. "tab ARGUMENT" runs crontab for that user, and "list" prints
// the crontab. crontab has one status for "there is none" and for "you may not", and to take
// the second for the first would wipe the user's jobs. So its words decide.
const crontabFunctions = `_user=$1
# Only root may name a user, even their own self.
if [ "$_user" ] && _whole id -un 2>/dev/null && [ "$_answer" = "$_user" ]; then _user=; fi
tab() { plain crontab ${_user:+-u "$_user"} "$1"; }
list() {
	{ _why=$(tab -l 2>&1 >&3); } 3>&1 && return
	case $_why in
	*"no crontab for "* | *"can't open '"*"': No such file or directory" | *"user "*" unknown" | *"unknown user "*) ;;
	*) give_up "cannot read the crontab: ${_why:-crontab failed and gave no reason}" ;;
	esac
}
`

// claimFunction defines "claim", which fails while another login is installing a crontab. crontab has no
// lock of its own. This one is on a directory, so it leaves nothing behind and ends with the script.
// flock is silent about a rival; if it complains or is missing, the target has no such locks.
const claimFunction = `claim() {
	for _dir in /var/spool/cron/crontabs /var/spool/cron "${HOME-}"; do
		[ -d "$_dir" ] && [ -r "$_dir" ] || continue
		exec 9<"$_dir"
		_why=$(flock -n 9 2>&1) || [ $? != 1 ] || [ "$_why" ]
		return
	done
}
`

// installScript installs its input, whose SHA-1 is $3, if that of the present crontab is $2.
// The draft keeps an input that was cut short from passing for the whole.
const installScript = crontabFunctions + claimFunction + `_whole mktemp || exit
_draft=$_answer
trap 'rm -f "$_draft"' EXIT
trap 'exit 1' HUP INT TERM PIPE
cat >"$_draft" && _whole sha1sum <"$_draft" || exit
[ "${_answer%% *}" = "$3" ] || give_up "the new crontab did not arrive whole"
claim || { say changed; stop; }
_text=$(list && echo .) && _sum=$(printf %s "${_text%.}" | sha1sum) || exit
[ "${_sum%% *}" = "$2" ] || { say changed; stop; }
tab - <"$_draft" || stop`

// FindCrontabProgram implements ability.Crontabs.
func (p program) FindCrontabProgram(ctx context.Context) error {
	_, err := p.Run(ctx, "", "")
	return err
}

// ReadCrontab implements ability.Crontabs.
func (p program) ReadCrontab(ctx context.Context, user string) (string, error) {
	said, err := p.Run(ctx, "", crontabFunctions+"list", user)
	return said["stdout"], err
}

// InstallCrontab implements ability.Crontabs.
func (p program) InstallCrontab(ctx context.Context, user, was, text string) error {
	said, err := p.Run(ctx, text, installScript, user, digest(was), digest(text))
	if said.Has("changed") {
		return remote.ErrChanged
	}
	return err
}

func digest(text string) string { return value.Digest("sha1", []byte(text)) }
