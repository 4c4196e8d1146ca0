# Ends session $1 and its descendants: TERM, and KILL for what outlasts a second.
trap '' TERM HUP PIPE
exec >/dev/null 2>&1
top=$1 live=

# Prints pid:parent:session for each process; without /proc, the group stands in.
list() {
	if read -r row </proc/self/stat && [ -e /proc/$$/stat ]; then
		for file in /proc/[0-9]*/stat; do
			read -r row <$file && set -- "${row%% *}" ${row##*) } && [ "$2" != Z ] && echo "$1:$3:$5"
		done
	else
		exec ps -A -o pid= -o ppid= -o pgid=
	fi
}

# Sets live to the tree's processes. Those seen before count, though orphaned.
collect() {
	rows=$(list) seen=$live live= grew=1
	case $rows in *:*) ;; *)
		set -- $rows
		rows=
		while [ $# -ge 3 ]; do rows="$rows $1:$2:$3"; shift 3; done ;;
	esac
	while [ "$grew" ]; do
		grew=
		for row in $rows; do
			pid=${row%%:*} parent=${row#*:}
			parent=${parent%:*}
			case " $$ $top$live " in *" $pid "*) continue ;; esac
			[ "$parent" = $$ ] && continue
			case " $top$seen$live " in *" $pid "* | *" $parent "* | *" ${row##*:} "*) live="$live $pid" grew=1 ;; esac
		done
	done
}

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
