# Runs a module from a folder of its own: $1 is where to make it, $2 the module's
# file name and $3 its size. $4 is empty if it takes no file of arguments, and the rest
# is its interpreter. The input is a line of arguments, escaped for %b, then the module.
_base=$1 _name=$2 _size=$3 _pass=$4 _mask=$(umask) _dir=
shift 4
case $_base in "~" | "~/"*) _base=$HOME${_base#?} ;; esac
umask 077
# The home folder comes first because /tmp often forbids running programs.
for _base in "$_base" "$HOME/.ansible/tmp" "$HOME" "${TMPDIR:-/tmp}" /var/tmp; do
	[ -d "$_base" ] && _whole mktemp -d "$_base/.drover-module.XXXXXX" 2>/dev/null && _dir=$_answer && break
done
[ "$_dir" ] || { echo "mktemp found no folder that the module can be written to" >&2; exit 1; }
trap 'rm -rf "$_dir"' EXIT
trap 'exit 143' TERM HUP
IFS= read -r _arguments && printf %b "$_arguments" >"$_dir/args" && cat >"$_dir/$_name" && chmod 700 "$_dir/$_name" || exit
[ $(wc -c <"$_dir/$_name") = "$_size" ] || { echo "the copy of the module is incomplete" >&2; exit 1; }
(umask "$_mask"; _as_task "$@" "$_dir/$_name" ${_pass:+"$_dir/args"}) </dev/null &
wait $!
