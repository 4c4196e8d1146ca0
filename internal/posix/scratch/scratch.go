// Package scratch makes private temporary folders on a target, and removes them.
//
// A script that needs one while it runs starts with [Functions].
// [Make] gives one that lasts for several commands. A draft that is renamed into
// place is another matter, since it must lie beside its destination.
package scratch

import (
	"fmt"

	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
)

// namePattern matches the name of every folder that this package makes. A path
// that does not end so was cut short, and could be that of the folder's parent.
const namePattern = ".drover-????????"

// Functions defines shell functions, which find their tools whatever the PATH.
//
// "_scratch_make PLACE..." sets $_scratch to the absolute path of a new folder that
// only the user can enter, in the first PLACE that allows it. It passes over an empty
// PLACE. If it fails, $_scratch is empty, and it has said what is wrong with the last.
// It uses mktemp because a default ACL overrides the umask, but not mktemp's mode.
//
// "_scratch_remove" removes that folder, if there is one, with all that it holds,
// read-only folders included.
//
// "_scratch_remove_at_exit" has that done whatever ends the shell. It belongs before
// "_scratch_make", so that no signal comes between the two.
const Functions = `_scratch=
_scratch_make() {
while [ $# -gt 0 ]; do
_place=$1
shift
case $_place in '') continue ;; /*) ;; *) _place=$PWD/$_place ;; esac
_scratch=$([ $# = 0 ] || exec 2>/dev/null; PATH=$PATH:/usr/bin:/bin; exec mktemp -d "$_place/.drover-XXXXXXXX") || continue
case $_scratch in */` + namePattern + `)
[ -r "$_scratch" ] && [ -w "$_scratch" ] && [ -x "$_scratch" ] && return
PATH=$PATH:/usr/bin:/bin chmod 700 "$_scratch" && return
esac
[ $# != 0 ] || echo "the answer of mktemp is incomplete" >&2
done
_scratch=
return 1
}
_scratch_remove() {
case $_scratch in */` + namePattern + `)
PATH=$PATH:/usr/bin:/bin rm -rf "$_scratch" 2>/dev/null ||
(PATH=$PATH:/usr/bin:/bin; cd /; find "$_scratch" -type d -exec chmod u+rwx {} \; 2>/dev/null; rm -rf "$_scratch") || return
esac
_scratch=
}
_scratch_remove_at_exit() {
trap _scratch_end EXIT
trap '_scratch_end; exit 143' HUP INT PIPE TERM
}
_scratch_end() { trap '' HUP INT PIPE TERM; _scratch_remove; }
`

// File returns shell text that saves its input, of the given size, as the executable
// file $_file in the folder $_scratch, which goes when the shell ends. Places that
// are mounted noexec are passed over. It belongs after [script.Tools].
func File(name string, size int64) string {
	return script.Adopt("TMPDIR") + Functions + fmt.Sprintf(`_scratch_remove_at_exit
for _top in "${TMPDIR:-/tmp}" "${HOME:-/tmp}" /var/tmp; do
_scratch_make "$_top" 2>/dev/null || continue
_file=$_scratch/%s
true >"$_file" && chmod 700 "$_file" && [ -x "$_file" ] && break
_scratch_remove || exit
done
[ "$_scratch" ] || { echo "mktemp found no usable temporary directory on the target" >&2; exit 1; }
cat >"$_file" || exit
[ $(wc -c <"$_file") = %d ] || { echo "the copy is incomplete" >&2; exit 1; }
`, quote.Word(name), size)
}
