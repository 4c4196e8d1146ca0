# Makes changes. Only functions are taken from this file.

# Prepares to tidy up, whatever ends the script. $_tmp is the draft in hand, $_shield
# its private directory, $_mark a claim on the file and $_spare a backup that is not
# yet needed. The script defines _sweep to remove its staging directories.
_arm() {
	_tmp= _shield= _mark= _spare= _blind= _direct= _trials=0 _content=${DROVER_CONTENT-}
	unset DROVER_CONTENT
	_sweep() { :; }
	trap _end EXIT
	trap '_end; exit 1' HUP INT PIPE TERM XFSZ
}

# A signal may come in the middle of the EXIT trap, and must not cut it short.
_end() { trap '' HUP INT PIPE TERM XFSZ; _tidy; _sweep; }

_tidy() {
	[ "$_tmp$_shield$_mark$_spare" ] || return 0
	rm -rf ${_mark:+"$_mark"} ${_tmp:+"$_tmp"} ${_shield:+"$_shield"} ${_spare:+"$_spare"} || return
	_tmp= _shield= _mark= _spare=
}

_die() { printf '%s\n' "$1" >&2; exit 1; }

_is_file() { [ -f "$1" ] && [ ! -L "$1" ]; }
_is_absent() { [ ! -e "$1" ] && [ ! -L "$1" ]; }
_refuse_dir() { [ -L "$1" ] || [ ! -d "$1" ] || _die "$1 is a directory"; }

# Sets $_answer to what stat says of the file $3, in the GNU format $1 or the BSD one $2.
_field() { _whole stat -L -c "$1" "$3" 2>/dev/null || _whole stat -L -f "$2" "$3" || exit; }

# Sets $_tmp to a draft for $1 that nobody else can open. A default ACL overrides
# the umask, so only mktemp can make one. A draft that is to take on an old file's
# attributes, or is given a second argument, lies in the private directory $_shield.
_draft() {
	_refuse_dir "$1"
	_stem=${1%/*}/.drover-$_n. _option=
	if [ "${2-}" ] || _is_file "$1"; then _option=-d; fi
	_made=$(mktemp $_option "${_stem}XXXXXX") && _made=$_stem${_made##*.} && [ -e "$_made" ] ||
		{ rm -rf "$_stem"??????; _unwritten "$1"; }
	if [ "$_option" ]; then
		_shield=$_made _tmp=$_made/${1##*/}
		[ -w "$_made" ] && [ -x "$_made" ] || chmod u+rwx "$_made"
	else
		_tmp=$_made
		[ -w "$_made" ] || chmod u+rw "$_made"
	fi
}

# Is _draft for a new file that is to have the umask $2 and nothing else, at the cost
# of one program and not two. It fails unless GNU ls says that the directory has no
# ACL, or $3 is set because it has said so. The umask stays, so nothing after it may depend on that.
_draft_directly() {
	_is_absent "$1" || return
	[ "${3-}" ] || case $(ls -ldn --time-style=+ "${1%/*}/" 2>/dev/null) in d?????????[.\ ]*) ;; *) return 1 ;; esac
	[ ! "$2" ] || umask "$2"
	set -C
	_direct=1 _tmp=${1%/*}/.drover-$_n
}

# Closes new directories to others, since a default ACL takes the umask's place. A symbolic mode keeps an
# inherited set-group-id bit, but not for a user outside the group, so such a directory is left alone if it can be.
_make_private() {
	_index=0 _kept=
	for _folder; do
		_index=$((_index + 1))
		[ ! -g "$_folder" ] || case $(ls -ldn "$_folder" 2>/dev/null) in drwx--S---*) continue ;; esac
		_keep
	done
	[ ! "$_kept" ] || eval "chmod u+rwx,go-rwx $_kept"
}

# Fails unless each of the new directories is empty. Under a default ACL, another user
# could put a file or a link there before it was made private, and so receive a draft.
_check_empty() {
	for _folder; do
		for _path in "$_folder"/* "$_folder"/.[!.]* "$_folder"/..?*; do
			_is_absent "$_path" || _die "someone else has written to $_folder"
		done
	done
}

# Fills the draft for $1 with the output of the remaining arguments.
_fill() {
	_dest=$1
	shift
	"$@" >"$_tmp" || _unwritten "$_dest"
}

_unwritten() {
	[ -w "${1%/*}/" ] || [ ! -d "${1%/*}/" ] || _die "Destination ${1%/*}/ not writable"
	_die "cannot write $1"
}

# Content may reach no argv. The shells that lack a built-in printf have print.
_print() { if PATH=/ printf '' 2>/dev/null; then printf %b "$1"; else print -n -- "$1"; fi; }
_print_content() { _print "$_content" || _explain; }

# A shell does not say why it could not write, but cat does.
_explain() { echo | cat; return 1; }

# Sets $_length to that of the file $1. Some wc put spaces before the number.
_measure() { { _whole wc -c; } <"$1" || exit; _length=$(($_answer)); }

# To cat, a lost link looks like the end of the input. So the draft's length is
# checked or, if it was not known, a trailer $1, which is then cut off.
_check_size() { _measure "$_tmp"; [ $_length = "$1" ] || _die "the copy is incomplete"; }
_check_trailer() {
	[ "$(tail -c ${#1} "$_tmp")" = "$1" ] || _die "the copy is incomplete"
	_measure "$_tmp"
	set -- $((_length - ${#1}))
	dd if=/dev/null of="$_tmp" bs=1 seek=$1 2>/dev/null || _die "cannot truncate $_tmp with dd"
	_check_size $1
}

# Copies the content of $1 to $2, all of it, though $1 may grow or shrink meanwhile.
_copy() {
	_measure "$1"
	_before=$_length
	cat "$1" >"$2" || _die "cannot copy $1"
	_measure "$2"
	_copied=$_length
	[ $_copied -ge $_before ] || { _measure "$1"; [ $_copied = $_length ]; } || _die "the copy of $1 is incomplete"
}

# Copies the file $1, with its attributes, to $2.
_back_up() {
	[ -f "$1" ] || return 0
	_twin=$_shield/$_n
	_copy "$1" "$_twin"
	_inherit "$_twin" "$1"
	! _unseen_acl "$1" || _narrow "$_twin"
	touch -r "$1" "$_twin" || exit
	_spare=$2
	_move "$_twin" "$2"
}

# Moves the draft, whose attributes are final, out of its private directory to $2,
# where a validator finds the neighbours of the file $1.
_expose() {
	! _unseen_acl "$1" || return 0
	set -- "$_tmp" "$2"
	_tmp=$2
	_move "$1" "$2"
}

# Runs a validator. Some programs refuse a working directory that they cannot read, as after become.
_validate() {
	_say V
	(
		[ -r . ] || case $_tmp in /*) cd / ;; esac
		_as_task "$@"
	) </dev/null || { _say W $?; exit 1; }
}

# Renames $1 to $2, even if that is a link to a directory.
_move() {
	_refuse_dir "$2"
	if [ -d "$2" ]; then
		mv -fT "$1" "$2" 2>/dev/null || mv -fh "$1" "$2" 2>/dev/null || { rm -f "$2" && mv -f "$1" "$2"; }
	else
		mv -f "$1" "$2"
	fi || exit
	_is_absent "$1" || [ "$1" -ef "$2" ] || _die "mv did not move $1"
}

# Moves files into the directory $1.
_move_into() {
	_folder=$1
	shift
	for _path; do _refuse_dir "$_folder${_path##*/}"; done
	mv -f "$@" "$_folder" || exit
	for _path; do _is_absent "$_path" || _die "mv did not move $_path"; done
}

_remove() {
	rm -rf "$@" || exit
	for _path; do _is_absent "$_path" || _die "rm did not remove $_path"; done
}

_mkdirs() {
	mkdir -p "$@" || exit
	for _path; do [ -d "$_path" ] || _die "mkdir did not make $_path"; done
}

# Makes the directory $2 with the mode $1, or gives it that if it exists.
_mkdir() { if [ -d "$2" ]; then chmod -- "$1" "$2"; else mkdir -p -m "$1" "$2" && [ -d "$2" ]; fi; }

# Puts the draft in the place of $1. $2 is as for _put.
_finish() {
	_spare=
	_put "$_tmp" "$1" "$2"
	_tmp=
	_tidy || exit
}
