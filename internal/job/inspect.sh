# Defines what can be done with the job file $file. A command follows.
PATH=$PATH:/usr/bin:/bin
if [ ! -e "$file" ]; then
	[ ! -d "$dir" ] || [ -x "$dir" ] && exit 70
	echo "Permission denied" >&2
	exit 1
fi
pid=$(tail -c 64 "$file" 2>/dev/null | sed -n 's/.*"finished":false,"pid":\([0-9]*\)}$/\1/p')
# The job's id is in its supervisor's arguments, so a reused process id is not mistaken for it.
alive() {
	if [ -d /proc/self ]; then
		args=$(tr '\0' ' ' 2>/dev/null <"/proc/$pid/cmdline")
	else
		args=$(ps -ww -o args= -p "$pid" 2>/dev/null) || { kill -0 "$pid" 2>/dev/null; return; }
	fi
	case $args in *"drover-job-$id"*) ;; *) return 1 ;; esac
}
# The process is looked at first: if it is gone, the file is final.
show() {
	code=0
	[ -z "$pid" ] || alive || code=71
	cat "$file" && exit $code
}
stop() {
	[ -n "$pid" ] && alive || exit 0
	kill -TERM "$pid" || exit
	tries=0
	while alive; do
		[ $((tries += 1)) -le 80 ] || { echo "the job did not stop" >&2; exit 1; }
		sleep 0.1 2>/dev/null || sleep 1
	done
}
