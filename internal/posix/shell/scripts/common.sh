# Definitions for every shell that runs commands. $_dv_mark is the printf format
# of a marker, and descriptor 4 is the real stderr.
trap _dv_cut=1 TERM
_dv_cut= _dv_left=

_dv_now() { read -r _dv_x _dv_x _dv_x _dv_x _dv_pid </proc/loadavg; }

_dv_holds() {
	[ /proc/$1/fd/1 -ef /proc/$$/fd/1 ] || [ /proc/$1/fd/2 -ef /proc/$$/fd/4 ] ||
		[ /proc/$1/fd/1 -ef /proc/$$/fd/4 ] || [ /proc/$1/fd/2 -ef /proc/$$/fd/1 ]
}

# Sets _dv_in to the session of process $1, unless that has ended. The fields
# are counted from the end of the name, which may hold spaces.
_dv_session() {
	read -r _dv_x </proc/$1/stat || return
	set -f
	set -- $_dv_x
	set +f
	while case "$2 $3 $7" in *") "?" "[-0-9]*) false ;; esac; do
		[ $# -gt 7 ] || return
		shift
	done
	_dv_in=$6
	[ "$3" != Z ]
}

# Succeeds if process $1 is certainly in another session. The scheduler's group for a
# session is a tenth as long as the stat line, and a shell reads a byte at a time.
_dv_stranger() {
	[ "$_dv_group" ] && read -r _dv_in _dv_x </proc/$1/autogroup && [ "$_dv_in" != "$_dv_group" ]
}

# Sets _dv_left if process $1 holds our output, or else is in our session.
_dv_look() {
	if _dv_holds $1; then
		_dv_left=holder _dv_holder=$1
	elif [ -z "$_dv_left" ] && ! _dv_stranger $1 && _dv_session $1 && [ "$_dv_in" = "$_dv_sid" ]; then
		_dv_left=quiet
	fi
}

# Looks at the processes with ids after _dv_at, up to _dv_pid. Ids wrap around.
_dv_range() {
	if [ $_dv_pid -gt $_dv_at ] && [ $((_dv_pid - _dv_at)) -lt 1000 ]; then
		while [ $_dv_at != $_dv_pid ]; do
			_dv_at=$((_dv_at + 1))
			[ -e /proc/$_dv_at ] && _dv_look $_dv_at
		done
		return
	fi
	for _dv_p in /proc/[0-9]*; do
		_dv_p=${_dv_p#/proc/}
		[ $(((_dv_p > _dv_at) + (_dv_p <= _dv_pid) + (_dv_pid < _dv_at))) = 2 ] && _dv_look $_dv_p
	done
	_dv_at=$_dv_pid
}

# Finds what the command left behind without a fork: whatever it started has an
# id after _dv_from. More rounds catch a daemon that forks while we look.
_dv_scan() {
	_dv_left= _dv_at=$_dv_from
	for _dv_round in 1 2 3 4 5; do
		_dv_now
		case $_dv_pid in $_dv_at | $((_dv_from + 1))) return ;; esac
		_dv_range
		[ "$_dv_left" = holder ] && return
	done
}

# Gives children that hold our output a second to finish writing.
_dv_settle() {
	_dv_scan
	for _dv_pause in 0.01 0.04 0.1 0.15 0.2 0.25 0.25; do
		[ "$_dv_left" = holder ] && [ -z "$_dv_cut" ] || return
		sleep $_dv_pause || { sleep 1; _dv_scan; return; }
		_dv_holds $_dv_holder || _dv_scan
	done
}

# _dv_sid stays empty unless /proc is ours and tells the newest process id.
_dv_sid=
[ "$_dv_proc" ] && [ /proc/self -ef /proc/$$ ] && _dv_session $$ &&
	_dv_now && _dv_from=$_dv_pid && (:) && _dv_now && [ "$_dv_pid" != "$_dv_from" ] && _dv_sid=$_dv_in
_dv_group=
[ "$_dv_sid" ] && read -r _dv_group _dv_x </proc/$$/autogroup

# Gives a job its outputs. Where it can, it opens the pipes anew, so that a program
# which leaves them non-blocking does not do that to the markers and to later commands.
if [ "$_dv_sid" ] && [ -p /proc/$$/fd/1 ] && [ -p /proc/$$/fd/4 ] && true 8>/proc/$$/fd/1 8>/proc/$$/fd/4; then
	_dv_outputs() { exec >/proc/$$/fd/1 2>/proc/$$/fd/4 4>&-; }
else
	_dv_outputs() { exec 2>&4 4>&-; }
fi
