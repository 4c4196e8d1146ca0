# Tells a kept shell that a new one would differ from it: in its groups, limits or
# environment. Descriptor 7 holds a stamp, whose time is when that was last ruled out.
#
# Given: _dv_files and _dv_folders, which call their argument with what is watched;
# _dv_user, if sudo or its like set the account up; and _dv_origin, if not empty,
# the /proc folder of a process from before it did.

# Puts a stamp of the present on descriptor 8. A here-document is a new pipe, or a new file.
_dv_new_stamp() {
	command exec 8<<_dv_end
	.
	_dv_end
}

# Adds those of its arguments that exist to _dv_found.
_dv_find() {
	for _dv_file; do
		[ -e "$_dv_file" ] && _dv_found="$_dv_found $_dv_file"
	done
}

_dv_take_stock() {
	_dv_found=
	_dv_files _dv_find
	_dv_folders _dv_find
}

# Succeeds if all of its arguments are older than the stamp. It starts no process.
_dv_untouched() {
	for _dv_file; do
		[ "$_dv_file" -ot $_dv_fds/7 ] || return
	done
}

# Prints its arguments and the stamp, the latest to change first. That goes by ctime,
# which no program can set back. With "/." in front, a file wins a tie with the stamp.
_dv_by_change() {
	for _dv_file; do
		shift
		set -- "$@" "/.$_dv_file"
	done
	LC_ALL=C exec ls -1cdLt "$@" $_dv_fds/7
}

# Succeeds if every word of $1 is in $2.
_dv_within() {
	for _dv_word in $1; do
		case " $2 " in *" $_dv_word "*) ;; *) return 1 ;; esac
	done
}

# The primary group comes first, and the others in any order.
_dv_same_groups() {
	_dv_held=$(id -G) && _dv_listed=$(id -G "$_dv_user") && [ "${_dv_held%% *}" = "${_dv_listed%% *}" ] &&
		_dv_within "$_dv_held" "$_dv_listed" && _dv_within "$_dv_listed" "$_dv_held"
}

_dv_same_account() {
	while IFS=: read -r _dv_name _dv_x _dv_uid _dv_x _dv_x _dv_home _dv_shell; do
		[ "$_dv_name" = "$_dv_user" ] || continue
		[ "$_dv_uid:$_dv_home:$_dv_shell" = "$(id -u):$HOME:$SHELL" ]
		return
	done </etc/passwd
	return 0
}

# Reads the lines of _dv_by_change, and succeeds if nothing that matters is above the
# stamp. Other accounts come and go in /etc/passwd and /etc/group, and do not matter.
_dv_harmless() {
	while read -r _dv_file; do
		case ${_dv_user:+known}:$_dv_file in
		*:$_dv_fds/7) [ -z "$_dv_user" ] || _dv_same_groups; return ;;
		known:/./etc/group) ;;
		known:/./etc/passwd) _dv_same_account || return ;;
		*) return 1 ;;
		esac
	done
	return 1
}

# Looks closely, which takes a few processes, and renews the stamp if all is well.
# The new stamp is made first, so that a change during the look is seen by the next.
_dv_review() {
	_dv_new_stamp || return
	[ $_dv_fds/8 -ot $_dv_fds/7 ] && return 1 # The clock was set back.
	_dv_take_stock
	[ "$_dv_found" = "$_dv_stock" ] || return
	(PATH=$PATH:/usr/bin:/bin; _dv_files _dv_by_change) | (PATH=$PATH:/usr/bin:/bin; _dv_harmless) || return
	exec 7<&8 8<&-
}

# Prints what stands in for the stamp where a descriptor has no name.
_dv_contents() {
	PATH=$PATH:/usr/bin:/bin
	id "$_dv_user"
	ls -dLn "$@"
	cat "$@"
}

# Succeeds if the shell may run a request, and answers the request with S otherwise.
# $1 is "quick" or "review", and the rest is what exists of the watched files and folders.
_dv_current() {
	if [ "$_dv_fds" ]; then
		[ $1 = quick ] && shift && _dv_untouched "$@" && return
		_dv_review && return
	elif [ -z "$_dv_user" ] || [ "$(_dv_files _dv_contents)" = "$_dv_stock" ]; then
		return 0
	fi
	printf "$_dv_mark" S
	printf "$_dv_mark" S >&4
	return 1
}

if ! { [ "$_dv_sid" ] && [ "$_dv_origin" ] && command exec 7<$_dv_origin; }; then
	_dv_new_stamp && exec 7<&8 8<&-
fi
_dv_fds=
if [ "$_dv_proc" ]; then
	for _dv_x in /dev/fd /proc/self/fd; do
		[ -e $_dv_x/7 ] && _dv_fds=$_dv_x
	done
fi
if [ "$_dv_fds" ]; then
	_dv_take_stock
	_dv_stock=$_dv_found
elif [ "$_dv_user" ]; then
	_dv_stock=$(_dv_files _dv_contents)
fi
