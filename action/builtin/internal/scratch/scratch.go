// Package scratch gives a command on a target a private file for as long as it runs.
package scratch

import (
	"crypto/rand"
	"fmt"

	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
)

// Script is shell text that saves its input, of the given size, as the
// executable file $_file in the new private directory $_dir. Whatever ends the
// shell, the directory goes. Places that are mounted noexec are passed over. It
// belongs after script.Tools.
func Script(name string, size int64) string {
	return script.Adopt("TMPDIR") + fmt.Sprintf(`_dir=
_end() { trap '' HUP INT PIPE TERM; [ ! "$_dir" ] || rm -rf "$_dir"; }
trap _end EXIT
trap '_end; exit 1' HUP INT PIPE TERM
for _top in "${TMPDIR:-/tmp}" "${HOME:-/tmp}" /var/tmp; do
_dir=$_top/%[1]s
mkdir -m 700 "$_dir" 2>/dev/null || { _dir=; continue; }
_file=$_dir/%[2]s
true >"$_file" && chmod 700 "$_file" && [ -x "$_file" ] && break
rm -rf "$_dir"; _dir=
done
[ "$_dir" ] || { echo "the target has no usable temporary directory" >&2; exit 1; }
cat >"$_file" || exit
[ $(wc -c <"$_file") = %[3]d ] || { echo "the copy is incomplete" >&2; exit 1; }
`, ".drover-"+rand.Text(), quote.Word(name), size)
}
