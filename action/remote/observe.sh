# Answers queries. Each record is $_n, a letter, and text that runs to the next
# record. A query's options are in _follow (-L or empty), _read, _hash and _depth.
# $_extras names the functions that add to each path's records, and $_after one
# that gets all the paths that are there. Only functions are taken from this file.

# Each write is a packet on the link, so this holds a record back until _say or _flush.
_note() { _held=$_held$_n$1${2-}; }
_flush() { printf %s "$_held"; _held=; }
_say() { _note "$@"; _flush; }

_formats() { _gnu=%f:%s:%u:%g:%U:%G:%.9X:%.9Y:%.9Z:%d:%i:%h:%b:%o:%n _bsd=%Xp:%z:%u:%g:%Su:%Sg:%a:%m:%c:%d:%i:%l:%b:%k:%N; }

# Reports the nearest thing above an absent path, and whether it can be entered.
# A working directory that cannot be counts as empty, like the one Ansible would move to.
_ancestor() {
	_a=$1
	while _a=${_a%/*}; [ "$_a" ] && [ ! -e "$_a" ] && [ "$_a" != . ]; do :; done
	_k=d
	if [ "$_a" = . ]; then :; elif [ ! -d "$_a/" ]; then _k=f; elif [ ! -x "$_a/" ]; then _k=x; fi
	_note A "$_k${_a:-/}"
}

_regular() { [ -f "$1" ] && { [ "$_follow" ] || [ ! -L "$1" ]; }; }

_glance() {
	_k= _there=
	[ -r "$1" ] && _k=r
	[ -w "$1" ] && _k=${_k}w
	[ -x "$1" ] && _k=${_k}x
	if [ -e "$1" ] || { [ -L "$1" ] && [ ! "$_follow" ]; }; then _there=e; fi
	_note P "$_k$_there"
	if [ -L "$1" ]; then
		_say T; readlink "$1"
		_say R; readlink -f "$1" 2>/dev/null
	fi
	[ -e "$1" ] || _ancestor "$1"
	[ ! "$_there" ] || for _k in $_extras; do $_k "$1"; done
}

_head() { ! _regular "$1" || { _say C; head -c "$_read" "$1" || _say F; }; }
_mime() { ! command -v file >/dev/null || { _say M; file -b $_follow --mime-type --mime-encoding "$1" 2>/dev/null; }; }
_flags() { ! command -v lsattr >/dev/null || { _say L; lsattr -vd "$1" 2>/dev/null; }; }

_list() {
	[ -d "$1" ] && { [ "$_follow" ] || [ ! -L "$1" ]; } || return 0
	_flush
	if stat -c %u / >/dev/null 2>&1; then set -- "$1" -c "${_n}E$_gnu"; else set -- "$1" -f "${_n}E$_bsd"; fi
	# GNU find runs nothing if it cannot enter the working directory, as after become.
	(case $1 in /*) cd / ;; esac; exec find $_follow "${1%/}/" $_depth -exec stat "$2" "$3" {} +) || _say F
}

_sum() {
	if command -v ${_hash}sum >/dev/null; then ${_hash}sum "$@"
	elif command -v $_hash >/dev/null; then $_hash -r "$@"
	else shasum -a ${_hash#sha} "$@"
	fi
}

# Tools differ in how they print odd names, so those are hashed one by one.
_sums() {
	_i=0 _kept=
	for _p; do
		_i=$((_i + 1))
		_regular "$_p" || continue
		case $_p in
		*\\* | *[[:cntrl:]]*) _note N "$_p"; _say O; { _sum; } <"$_p" ;;
		*) _keep ;;
		esac
	done
	[ ! "$_kept" ] || { _say H; eval "_sum $_kept"; }
}

# Adds a reference to argument $_i, never its text, to a list for eval. Rebuilding
# the arguments for each path would take quadratic time.
_keep() { _kept="$_kept \"\${$_i}\""; }

_look() {
	_formats
	_i=0 _kept=
	for _p; do
		_i=$((_i + 1))
		_glance "$_p"
		[ ! "$_there" ] || _keep
	done
	_flush
	[ "$_kept" ] || return 0
	eval "set -- $_kept"
	stat $_follow -c "${_n}S$_gnu" "$@" 2>/dev/null || stat -c %u / >/dev/null 2>&1 || stat $_follow -f "${_n}S$_bsd" "$@"
	$_after "$@"
}

_expanded() {
	_note X "$1"
	case $1 in /*) _look "$1" ;; *) _look "./$1" ;; esac
}
