# Runs a module from a folder of its own: $1 is where to make it, $2 the module's
# file name, $3 is empty if it takes no file of arguments, and the rest is its
# interpreter. The input is a line of arguments, escaped for %b, then the module.
base=$1 name=$2 pass=$3 mask=$(umask) path=$PATH
shift 3
PATH=$PATH:/usr/bin:/bin
case $base in "~" | "~/"*) base=$HOME${base#?} ;; esac
umask 077
# The home folder comes first because /tmp often forbids running programs.
for base in "$base" "$HOME/.ansible/tmp" "$HOME" "${TMPDIR:-/tmp}" /var/tmp; do
	[ -d "$base" ] && dir=$(mktemp -d "$base/.drover-module.XXXXXX" 2>/dev/null) && break
done
[ "$dir" ] || { echo "there is no folder that the module can be written to" >&2; exit 1; }
trap 'rm -rf "$dir"' EXIT
trap 'exit 143' TERM HUP
IFS= read -r args && printf %b "$args" >"$dir/args" && cat >"$dir/$name" && chmod 700 "$dir/$name" || exit
(umask "$mask"; PATH=$path; exec "$@" "$dir/$name" ${pass:+"$dir/args"}) </dev/null &
wait $!
