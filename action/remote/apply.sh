# Makes changes. Only functions are taken from this file.

# $_tmp is the temporary file in hand and $_shield a directory, and the script defines
# _sweep to remove its staging directories. Whatever ends the script, all go.
_arm() {
	_tmp= _shield= _plain= _content=${DROVER_CONTENT-}
	unset DROVER_CONTENT
	_sweep() { :; }
	trap _end EXIT
	trap '_end; exit 1' HUP INT PIPE TERM XFSZ
}

# A signal may come in the middle of the EXIT trap, and must not cut it short.
_end() { trap '' HUP INT PIPE TERM XFSZ; [ ! "$_tmp" ] || rm -f "$_tmp"; [ ! "$_shield" ] || rm -rf "$_shield"; _sweep; }

_die() { printf '%s\n' "$1" >&2; exit 1; }

_refuse_dir() { [ -L "$1" ] || [ ! -d "$1" ] || _die "$1 is a directory"; }

# Fills the private file $1, which is to replace $2, from the remaining arguments.
_begin() {
	_refuse_dir "$2"
	_tmp=$1
	(umask 077; set -C; shift 2; "$@" >"$_tmp") || _unwritten "$2"
}

# Is _begin for inlined content, without a subshell. The umask stays, so nothing after it may depend on that.
_begin_last() {
	_refuse_dir "$2"
	_tmp=$1
	umask 077; set -C
	_print_content >"$_tmp" || _unwritten "$2"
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

_size() { _s=$(wc -c <"$_tmp") || exit; }

# To cat, a lost link looks like the end of the input. So the length is checked
# or, if it was not known, a trailer $1, which is then cut off.
_check_size() { _size; [ $_s = "$1" ] || _die "the copy is incomplete"; }
_check_trailer() {
	[ "$(tail -c ${#1} "$_tmp")" = "$1" ] || _die "the copy is incomplete"
	_size
	dd if=/dev/null of="$_tmp" bs=1 seek=$((_s - ${#1})) 2>/dev/null || _die "cannot truncate $_tmp"
}

_field() { stat -c "$1" "$3" 2>/dev/null || stat -f "$2" "$3"; }

_any_acl() { case $(ls -ldn "$@" 2>/dev/null) in *[-xtT]'+ '*) ;; *) return 1 ;; esac; }

# Gives the new file $1 the ACL of $2, with an empty mask until its mode is set. Only
# cp -p copies one everywhere, and that opens the copy up, so it works out of reach.
_copy_acl() {
	_shield=${1%/*}/.drover-$_n
	mkdir -m 700 "$_shield" && chmod u+rwx "$_shield" && cp -p "$2" "$_shield/f" && chmod 600 "$_shield/f" && cat "$1" >|"$_shield/f" &&
		mv -f "$_shield/f" "$1" && rmdir "$_shield" || _die "cannot keep the ACL of $2"
	_shield=
}

# Gives the new file $1 the ACL, owner and label of the file $2, and with $3 its mode.
# Only root may give a file away, so others keep what they can. $_plain rules out an ACL.
_inherit() {
	[ -f "$2" ] && [ ! -L "$2" ] || return 1
	if [ ! "$_plain" ] && _any_acl "$1" "$2"; then _copy_acl "$1" "$2"; fi
	if ! { [ -O "$2" ] && [ -G "$2" ] && [ -G "$1" ]; }; then
		_s=$(_field %u:%g %u:%g "$2") || exit
		chown "$_s" "$1" 2>/dev/null || chgrp "${_s#*:}" "$1" 2>/dev/null
	fi
	if [ -e /sys/fs/selinux/enforce ] && _s=$(stat -c %C "$2" 2>/dev/null); then chcon "$_s" "$1"; fi
	[ ! "$3" ] || chmod "$(_field %a %Mp%Lp "$2")" "$1" || exit
}

# Some programs refuse a working directory that they cannot read, as after become.
_validate() {
	_say V
	(
		if [ "$_locale" ]; then LC_ALL=$_locale; else unset LC_ALL; fi
		[ -r . ] || case $_tmp in /*) cd / ;; esac
		exec "$@"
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
}

# Makes the directory $2 with the mode $1, or gives it that if it exists.
_mkdir() { if [ -d "$2" ]; then chmod -- "$1" "$2"; else mkdir -p -m "$1" "$2"; fi; }

_finish() { _move "$_tmp" "$1"; _tmp=; }
