# Runs a module from a folder of its own: $1 is where to make it, $2 the module's
# file name and $3 its size. $4 is empty if it takes no file of arguments, and the rest
# is its interpreter. The input is a line of arguments, escaped for %b, then the module.
_base=$1 _name=$2 _size=$3 _pass=$4 _mask=$(umask)
shift 4
case $_base in "~" | "~/"*) _base=$HOME${_base#?} ;; esac
umask 077
_scratch_remove_at_exit
# The home folder comes first because /tmp often forbids running programs.
_scratch_make "$_base" "$HOME/.ansible/tmp" "$HOME" "${TMPDIR:-/tmp}" /var/tmp 2>/dev/null ||
	{ echo "mktemp found no folder that the module can be written to" >&2; exit 1; }
IFS= read -r _arguments && printf %b "$_arguments" >"$_scratch/args" && cat >"$_scratch/$_name" && chmod 700 "$_scratch/$_name" || exit
[ $(wc -c <"$_scratch/$_name") = "$_size" ] || { echo "the copy of the module is incomplete" >&2; exit 1; }
(umask "$_mask"; _as_task "$@" "$_scratch/$_name" ${_pass:+"$_scratch/args"}) </dev/null &
wait $!
