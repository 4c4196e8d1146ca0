# Hands an old file's owner, mode, ACL, label and extended attributes to the draft
# that replaces it. The draft lies in a private directory, so no state that it passes
# through is open to anyone. Only functions are taken from this file.

# Copies all attributes but the times, as far as the user may set them. Only GNU cp can.
_copy_attributes() { cp --attributes-only --preserve=all --no-preserve=timestamps,links "$@" 2>/dev/null; }

# Gives the draft $1 the attributes of the file $2. $3 is set if the change names a group.
_inherit() {
	_filled=
	[ ! -s "$1" ] || _filled=1
	_copy_attributes "$2" "$1" || _inherit_by_parts "$1" "$2"
	[ -s "$1" ] || [ ! "$_filled" ] || _die "this cp empties a file when it copies attributes"
	[ "${3-}" ] || _check_group "$1" "$2"
}

# Is _inherit, with one cp, for those of the drafts after $2 that replace a file.
# Each has that file's name, in a directory beside it. $1 is as $3 there, and $2 is that directory.
_inherit_all() {
	_named=$1 _stage=$2
	shift 2
	_index=0 _kept=
	for _path; do
		_index=$((_index + 1))
		! _is_file "$_path" || _keep
	done
	[ "$_kept" ] || return 0
	eval "set -- $_kept"
	_done=
	! _copy_attributes "$@" "$_stage/" || _done=1
	for _path; do
		[ "$_done" ] || _inherit_by_parts "$_stage/${_path##*/}" "$_path"
		[ "$_named" ] || _check_group "$_stage/${_path##*/}" "$_path"
	done
}

# Only root may give a file away, so others keep what they can.
_inherit_by_parts() {
	if cp --version 2>/dev/null | { read -r _line; case $_line in *coreutils*) ;; *) false ;; esac; }; then
		[ ! -r "$2" ] || _die "cp cannot copy the attributes of $2"
	else
		cp /dev/null "${1%/*}/$_n.probe" || exit
	fi
	case $(ls -ldnL "$1" "$2" 2>/dev/null) in *[-xtT][+@]' '*) _copy_acl "$1" "$2" ;; esac
	_field '%u:%g %a' '%u:%g %Mp%Lp' "$2"
	set -- "$1" "$2" $_answer
	chown "$3" "$1" 2>/dev/null || chgrp "${3#*:}" "$1" 2>/dev/null
	if [ -e /sys/fs/selinux/enforce ] && _whole stat -L -c %C "$2" 2>/dev/null; then chcon "$_answer" "$1"; fi
	_copy_xattrs "$1" "$2" || _copy_facl "$1" "$2" || _check_sight
	chmod "$4" "$1" || exit
}

# Where ls shows an ACL and cp is not GNU's, only a whole copy carries it.
_copy_acl() {
	set -- "$1" "$2" "${1%/*}/$_n.acl"
	cp -p "$2" "$3" && chmod u+w "$3" || _die "cannot keep the ACL of $2"
	_copy "$1" "$3"
	_move "$3" "$1"
}

# Uses the tools of Linux's attr package, to which an ACL is one more attribute.
_copy_xattrs() {
	command -v getfattr >/dev/null && command -v setfattr >/dev/null || return
	_dump=$(getfattr -d -m - -e hex --absolute-names "$2" 2>/dev/null) || return
	setfattr -x system.posix_acl_access "$1" 2>/dev/null
	while IFS= read -r _line; do
		case $_line in
		'#'* | security.evm=* | security.ima=*) ;;
		system.*=*) setfattr -n "${_line%=*}" -v "${_line##*=}" "$1" || exit ;;
		*=*) setfattr -n "${_line%=*}" -v "${_line##*=}" "$1" 2>/dev/null ;;
		esac
	done <<-END
	$_dump
	END
	return 0
}

# Uses the tools of Linux's acl package.
_copy_facl() {
	[ -d /proc/self ] && command -v getfacl >/dev/null && command -v setfacl >/dev/null || return
	_whole getfacl -c -n -p "$2" && printf '%s\n' "$_answer" | setfacl --set-file=- "$1" || _die "cannot keep the ACL of $2"
}

# Sets $_blind if no tool here shows an ACL.
_check_sight() { case $(ls --help 2>&1) in *BusyBox* | *[Tt]oybox*) _blind=1 ;; esac; }

# A change of owner clears a program's capabilities. This gives the draft $1 those of $2 again.
_restore_capabilities() {
	_is_file "$2" || return 0
	cp --attributes-only --preserve=xattr "$2" "$1" 2>/dev/null || _copy_xattrs "$1" "$2" || :
}

# If the draft $1 could not be given the group of $2, its own must not get that one's rights.
_check_group() {
	[ -G "$1" ] && [ -G "$2" ] && return
	_field %g %g "$2"
	_group=$_answer
	_field %g %g "$1"
	[ "$_answer" = "$_group" ] || _narrow "$1"
}

# Sets $_bits to the mode of $1, and $_excess to the rights that its group has and others lack.
_group_excess() {
	_field %a %Mp%Lp "$1"
	_bits=$((0$_answer))
	_excess=$((_bits & 070 & ~(_bits << 3)))
}

_narrow() { _group_excess "$1"; chmod "$(printf %o $((_bits & ~_excess & ~02000)))" "$1" || exit; }

# With an ACL, a mode's group bits are a mask, and the group itself may have less.
# This reports whether copying the mode of $1 alone could thus let more users in.
_unseen_acl() { [ "$_blind" ] && [ -f "$1" ] && { _group_excess "$1"; [ $_excess != 0 ]; }; }

# Reports whether a process has the file $1 open, as far as this user can see.
_is_open() {
	for _descriptor in /proc/[0-9]*/fd/*; do [ ! "$_descriptor" -ef "$1" ] || return 0; done
	return 1
}

# Reports whether the group of $1 can really read and write it as its mode says. Only
# root can try that: as a stranger in the group, in the new directory $2, whose way may be closed.
_group_has_its_rights() {
	(
		_group_excess "$1"
		_field %g %g "$1"
		mkdir -m 711 "$2" && ln "$1" "$2/file" && cd "$2" || exit
		_opens=true
		[ $((_excess & 040)) = 0 ] || _opens="$_opens <file"
		[ $((_excess & 020)) = 0 ] || _opens="$_opens >>file"
		nsenter -S 65533 -G "$_answer" /bin/sh -c "$_opens"
	) 2>/dev/null
}

# Puts the draft $1 in the place of $2. $3 is "mode" if the change names one, and
# otherwise "owner" if it names an owner or a group.
_put() {
	if ! _is_file "$2" || ! _unseen_acl "$2"; then
		_move "$1" "$2"
	elif _field %h %l "$2" && [ "$_answer" = 1 ] && { [ ! -x "$2" ] || ! _is_open "$2"; } &&
		{ true >>"$2" && ln "$2" "${1%/*}/$_n"; } 2>/dev/null; then
		_refill "$1" "$2" "$3" "${1%/*}/$_n"
	elif [ "$3" = mode ] || _group_has_its_rights "$2" "${1%/*}/$_n.$((_trials += 1))"; then
		_move "$1" "$2"
	else
		_die "$2 may have an ACL that the target's tools cannot copy: give the task a mode, or install acl or attr there"
	fi
}

# Keeps an ACL that cannot be read by keeping its inode, of which $4 is a private
# name. The draft stands in while that is rewritten, so the file is always whole.
_refill() {
	_field '%u:%g %a' '%u:%g %Mp%Lp' "$1"
	set -- "$@" $_answer
	_narrow "$1"
	_move "$1" "$2"
	# Those who opened the old file get a moment to finish reading it.
	for _turn in 1 2 3 4 5 6 7 8 9 10; do _is_open "$4" && sleep 0.1 || break; done
	[ ! "$3" ] || { chown "$5" "$4" && chmod "$6" "$4"; } || { mv -f "$4" "$2"; exit 1; }
	_copy "$2" "$4"
	touch -r "$2" "$4" 2>/dev/null
	_move "$4" "$2"
}

# Is _put, with one mv, for the drafts after $2. $1 is as $3 there, and $2 is the directory that they go to.
_put_all() {
	_asked=$1 _folder=$2
	shift 2
	[ "$_blind" ] || { _move_into "$_folder" "$@"; return; }
	for _path; do _put "$_path" "$_folder${_path##*/}" "$_asked"; done
}
