# The kept shell. A request defines _dv_job and calls _dv_run, with the input as
# a printf format if there is any. While _dv_busy is set, the guard stays armed.
# A request that sets _dv_tidy leaves no process behind, so none is looked for.
_dv_busy= _dv_tidy=
trap '[ "$_dv_busy" ] || kill -KILL $_dv_guard $_dv_top' EXIT

_dv_start() {
	# The directory may have been replaced or mounted over. A new login would be in the new one.
	[ . -ef "$PWD" ] || cd "$PWD"
	if [ $# = 0 ]; then
		(exec </dev/null; _dv_outputs; _dv_job)
	else
		printf "$1" | (_dv_outputs; _dv_job)
	fi
}

if [ "$_dv_sid" ]; then
	_dv_run() {
		_dv_busy=1
		[ "$_dv_tidy" ] || _dv_now
		_dv_from=$_dv_pid
		_dv_start "$@"
		_dv_end="D $?"
		[ "$_dv_tidy" ] || _dv_settle
		_dv_tidy=
		[ "$_dv_cut$_dv_left" ] && _dv_end=L${_dv_end#D}
		[ "$_dv_cut$_dv_left" = holder ] && _dv_end=W${_dv_end#L}
		# The guard is disarmed between the markers: only if the controller is
		# still there, and before it can hang up.
		if printf "$_dv_mark" "$_dv_end" && [ -z "$_dv_cut" ]; then
			_dv_busy=
			[ "$_dv_left" ] && kill -KILL $_dv_guard && _dv_guard=
		fi
		printf "$_dv_mark" "$_dv_end" >&4
	}
else
	# Without /proc, each command gets its own pipes, and a child shows by
	# holding one. Descriptor 9 is there for those that redirect their output.
	# The controller answers with a line that says whether to retire.
	_dv_copy() { trap '' TERM; exec dd bs=65536 3>&- 4>&-; }
	_dv_piped() {
		trap : TERM
		exec 4>&1 >&3 3>&- 9>&1
		_dv_start "$@"
		set -- "X $?"
		printf "$_dv_mark" "$1"
		printf "$_dv_mark" "$1" >&4
	}
	_dv_run() {
		_dv_busy=1 _dv_cut=
		{ { trap '' TERM; read -r _dv_x <&5 && [ "$_dv_x" = retire ] && kill -KILL $_dv_guard $$; } & } 5<&0
		{ trap : TERM; _dv_piped "$@" | { exec >&4; _dv_copy; }; } 3>&1 | _dv_copy
		printf "$_dv_mark" I && [ -z "$_dv_cut" ] && _dv_busy=
		printf "$_dv_mark" I >&4
		wait $!
	}
fi
