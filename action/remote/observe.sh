# Answers queries. Each record is $_n, a letter, and text that runs to the next
# record; answers.go lists the letters. A query's options are in $_follow (-L or
# empty), $_read, $_hash and $_depth. $_extras names the functions that add to each
# path's records, and $_after one that gets all the paths that are there.
#
# No tool's silence is taken for an answer: each is given something to print last.
# Only functions are taken from this file.

# Each write is a packet on the link, so this holds a record back until _say or _flush.
_note() { _held=$_held$_n$1${2-}; }
_flush() { printf %s "$_held"; _held=; }
_say() { _note "$@"; _flush; }

# Sets stat's formats, each of which is followed by a record that closes it.
_formats() { _gnu=%f:%s:%u:%g:%U:%G:%.9X:%.9Y:%.9Z:%d:%i:%h:%b:%o:%n$_n. _bsd=%Xp:%z:%u:%g:%Su:%Sg:%a:%m:%c:%d:%i:%l:%b:%k:%N$_n.; }

# Sets $_above to the nearest thing above the absent path $1, and $_kind to whether it can be entered.
# A working directory that cannot be counts as empty, like the one Ansible would move to.
_climb() {
	_above=$1
	while _above=${_above%/*}; [ "$_above" ] && [ ! -e "$_above" ] && [ "$_above" != . ]; do :; done
	_kind=d
	if [ "$_above" = . ]; then :; elif [ ! -d "$_above/" ]; then _kind=f; elif [ ! -x "$_above/" ]; then _kind=x; fi
}

_exists() { [ -e "$1" ] || { [ -L "$1" ] && [ ! "$_follow" ]; }; }
_regular() { [ -f "$1" ] && { [ "$_follow" ] || [ ! -L "$1" ]; }; }

# Reports whether the link $1 leads round in a circle. GNU's readlink -f never returns from one that grows, as "l -> l/a" does.
_loops() { [ ! -e "$1" ] && case $(stat -L "$1" 2>&1) in *'symbolic links') ;; *) false ;; esac; }

# Prints where the link $1 leads in the end. BusyBox reads the text of one that leads nowhere from
# the working directory and not the link's own, so those are followed here, as far as the kernel would.
_resolve() {
	_way=$1 _hops=0
	while [ -L "$_way" ] && [ ! -e "$_way" ] && [ $((_hops += 1)) -le 40 ]; do
		_whole readlink "$_way" || exit
		case $_answer in /*) _way=$_answer ;; *) _way=${_way%/*}/$_answer ;; esac
	done
	readlink -f "$_way" 2>/dev/null
}

# Sets $_access to what the user may do with $1, and $_there if it exists.
_feel() {
	_access= _there=
	[ -r "$1" ] && _access=r
	[ -w "$1" ] && _access=${_access}w
	[ -x "$1" ] && _access=${_access}x
	_exists "$1" && _there=e
}

# Reports what the shell can tell of $1 by itself, and sets $_there if it exists.
_glance() {
	_feel "$1"
	_note P "$_access$_there"
	if [ -L "$1" ]; then
		_say T; readlink "$1"
		_say R; _loops "$1" || _resolve "$1"
	fi
	[ -e "$1" ] || { _climb "$1"; _note A "$_kind${_above:-/}"; }
}

# Given two files, head puts a heading before each. The second one closes the first's content.
_head() { ! _regular "$1" || { _say C; head -c "$_read" "$1" /dev/null || _note F; }; }
_mime() { ! command -v file >/dev/null || { _say M; file -b $_follow --mime-type --mime-encoding "$1" 2>/dev/null; }; }
_flags() { ! command -v lsattr >/dev/null || { _say L; lsattr -vd "$1" 2>/dev/null; }; }
_clock() { _say D; date +%s.%N; }

# Describes the directory $1, what is below it, and last of all /dev/null.
_list() {
	[ -d "$1" ] && { [ "$_follow" ] || [ ! -L "$1" ]; } || return 0
	command -v find >/dev/null || { _note K find; return; }
	_say .
	if stat -c %u / >/dev/null 2>&1; then set -- "$1" -c "${_n}E$_gnu"; else set -- "$1" -f "${_n}E$_bsd"; fi
	# GNU find runs nothing if it cannot enter the working directory, as after become.
	(case $1 in /*) cd / ;; esac; exec find $_follow "${1%/}/" /dev/null $_depth -exec stat "$2" "$3" {} +) || _note F
}

_sum() {
	if command -v ${_hash}sum >/dev/null; then ${_hash}sum "$@"
	elif command -v $_hash >/dev/null; then $_hash -r "$@"
	elif command -v shasum >/dev/null; then shasum -a ${_hash#sha} "$@"
	else echo "the target has no ${_hash}sum" >&2; return 127
	fi
}

# Hashes the regular files among its arguments, and last of all /dev/null. Tools
# differ in how they print odd names, so those are hashed one by one.
_sums() {
	_index=0 _kept= _any=
	for _path; do
		_index=$((_index + 1))
		_regular "$_path" || continue
		_any=1
		case $_path in
		*\\* | *[[:cntrl:]]*) _note N "$_path"; _say O; { _sum; } <"$_path" ;;
		*) _keep ;;
		esac
	done
	[ ! "$_any" ] || { _say H; eval "_sum $_kept /dev/null"; }
}

# Adds a reference to argument $_index, never its text, to a list for eval.
# Rebuilding the arguments for each path would take quadratic time.
_keep() { _kept="$_kept \"\${$_index}\""; }

# Describes paths that were there a moment ago, and names those that have gone since.
_describe() {
	_say .
	stat $_follow -c "${_n}S$_gnu" "$@" 2>/dev/null && return
	stat -c %u / >/dev/null 2>&1 || stat $_follow -f "${_n}S$_bsd" "$@"
	for _path; do _exists "$_path" || _note J "$_path"; done
}

# Answers the query for each of its arguments. Sizes come before content, so that
# a file that grows meanwhile is not taken for one that was read short.
_look() {
	_formats
	_index=0 _kept=
	for _path; do
		_index=$((_index + 1))
		_glance "$_path"
		[ ! "$_there" ] || _keep
	done
	[ "$_kept" ] || return 0
	eval "set -- $_kept"
	_describe "$@"
	[ ! "$_extras" ] || for _path; do
		_note I
		for _extra in $_extras; do $_extra "$_path"; done
	done
	$_after "$@"
}

_expanded() {
	_note X "$1"
	case $1 in /*) _look "$1" ;; *) _look "./$1" ;; esac
}
