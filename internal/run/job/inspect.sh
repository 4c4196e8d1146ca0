# Defines what can be done with the job file $_file. A command follows.
if [ ! -e "$_file" ]; then
	[ ! -d "$_dir" ] || [ -x "$_dir" ] && exit 70
	echo "Permission denied" >&2
	exit 1
fi

# Sets $_pid to the supervisor's, if the file says that the job is running.
find_pid() {
	_ending=$(tail -c 64 "$_file") || exit
	_pid=
	case $_ending in
	*'"finished":false,"pid":'*'}') _pid=${_ending##*:}; _pid=${_pid%?} ;;
	*'}') ;;
	*) return 1 ;;
	esac
}

# The job's id is in its supervisor's arguments, so a reused process id is not mistaken for it.
alive() {
	if [ -d /proc/self ]; then
		_arguments=$(tr '\0' ' ' 2>/dev/null <"/proc/$_pid/cmdline") || [ ! -r "/proc/$_pid/cmdline" ] ||
			{ echo "tr failed" >&2; exit 1; }
	else
		_arguments=$(ps -ww -o args= -p "$_pid" 2>/dev/null) || { kill -0 "$_pid" 2>/dev/null; return; }
	fi
	case $_arguments in *"drover-job-$_id"*) ;; *) return 1 ;; esac
}

# The process is looked at first: if it is gone, the file is final.
show() {
	find_pid
	_status=0
	[ -z "$_pid" ] || alive || _status=71
	cat "$_file" && exit $_status
}

stop() {
	find_pid || { echo "cannot tell from the file whether the job runs" >&2; exit 1; }
	[ -n "$_pid" ] && alive || exit 0
	kill -TERM "$_pid" || exit
	_tries=0
	while alive; do
		[ $((_tries += 1)) -le 80 ] || { echo "the job did not stop" >&2; exit 1; }
		sleep 0.1 2>/dev/null || sleep 1
	done
}
