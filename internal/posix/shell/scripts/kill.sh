# Ends session $1 and its descendants: TERM, and KILL for what outlasts a second.
trap '' TERM HUP PIPE
top=$1 live= proc=
[ /proc/self -ef /proc/$$ ] && [ -e /proc/$$/stat ] && proc=1

# Prints "pid (name) state parent group session" for each process. Without /proc,
# the group stands in for the session.
list() {
	[ "$proc" ] || exec ps -A -o pid= -o state= -o ppid= -o pgid=
	set +f
	exec cat /proc/[0-9]*/stat
}

# Adds the process of one row to live if it belongs to the tree.
consider() {
	pid=$1
	[ $# = 4 ] && set -- $1 "()" $2 $3 $4 $4
	while [ $# -gt 7 ] && case "$2 $3 $7" in *") "?" "[-0-9]*) false ;; esac; do shift; done
	case "$3 $4" in Z* | *" $$") return ;; esac
	case " $$ $top$live " in *" $pid "*) return ;; esac
	case " $top$seen$live " in *" $pid "* | *" $4 "* | *" $6 "*) live="$live $pid" grew=1 ;; esac
}

# Sets live to the tree's processes. Those seen before count, though orphaned.
collect() {
	rows=$(list) seen=$live live= grew=1
	while [ "$grew" ]; do
		grew= IFS='
'
		for row in $rows; do
			IFS=' '
			consider $row
		done
		IFS=' '
	done
}

set -f
collect
kill -TERM -$top $live
[ "$rows" ] || sleep 1
for pause in 0.01 0.04 0.15 0.3 0.5; do
	[ "$live" ] || break
	sleep $pause || { sleep 1; collect; break; }
	collect
done
kill -KILL $live $top -$top
exit 0
