// Package accounts reads and changes a Linux target's users and groups, with the shadow
// tools or BusyBox's. It looks in one round trip, decides in Go, and changes in one more.
package accounts

// GetentFunction defines these for a script:
//
//	query DATABASE [KEY]    sets $_found, and has getent's exit statuses
//	lookup DATABASE [KEY]   is query, but gives up on any answer other than the entries or that there is none
//	entries DATABASE [KEY]  is lookup, and prints them
//
// Some getent know no shadow database, which is then read like those of a target with none.
const GetentFunction = `query() {
has getent || { ask read_entries "$@"; return; }
ask plain getent -- "$@" || return
[ "$_found" ] || [ $# = 1 ] || give_up "getent gave no answer"
}
read_entries() {
case $1 in passwd | group | shadow | gshadow) ;; *) echo "there is no getent program" >&2; return 127 ;; esac
[ -r "/etc/$1" ] || return 2
while IFS= read -r _l || [ -n "$_l" ]; do
case $1,${2-} in *shadow,* | *,*[!0-9]*) _k=$_l ;; *) _k=${_l#*:*:} ;; esac
[ $# = 1 ] || [ "${_k%%:*}" = "$2" ] || continue
printf '%s\n' "$_l"
[ $# = 1 ] || return 0
done <"/etc/$1"
[ $# = 1 ] || return 2
}
lookup() {
query "$@" || { [ $? = 1 ] && [ "$1" = shadow ] && ask read_entries "$@"; }
case $_status in 0 | 2) return $_status ;; esac
give_up "getent $1 failed with status $_status"
}
entries() { lookup "$@" && printf %s "$_found"; }
`
