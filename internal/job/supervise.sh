# Runs _work for at most _limit seconds and keeps the job file $1 up to date.
_file=$1 _start=$(date +%s)
trap '_ended=killed' TERM
printf '%s,"started":true,"finished":false,"pid":%d}\n' "$_opening" $$ >"$_file.tmp" &&
	mv -f "$_file.tmp" "$_file" && cat "$_file" || { rm -f "$_file.tmp"; exit 1; }
exec >/dev/null 2>&1

sleep "$_limit" 3<&- 4>&- 5<&- 6>&- 7<&- &
_timer=$!
{
	(umask "$2"; PATH=$3; exec <&3 >&4 2>&6 3<&- 4>&- 5<&- 6>&- 7<&-; _work)
	_rc=$?
	kill -KILL $_timer
	exit $_rc
} &
_child=$!
[ $_ended = killed ] || { wait $_timer && _ended=timeout; }

case $_ended in
killed | timeout)
	trap '' TERM
	kill -TERM -$$ || kill -TERM $_child $_timer
	sleep 1
	# Children may have left the process group, as GNU timeout does, but not the session.
	for _stat in /proc/[0-9]*/stat; do
		read -r _line <"$_stat" && set -- ${_line##*) } && [ "$4" = $$ ] && _pid=${_line%% *} &&
			[ "$_pid" != $$ ] && kill -KILL "$_pid"
	done
	_rc=137
	;;
*)
	trap '' TERM
	wait $_child
	_rc=$?
	;;
esac

_hex() { head -c "$_keep" | od -An -v -tx1 | tr -d ' \n'; }
# A file that was cleaned up meanwhile stays gone.
{
	printf '%s,"ended":"%s","rc":%d,"start":%s,"end":%s,"stdout_hex":"' "$_opening" $_ended $_rc "$_start" "$(date +%s)" &&
		_hex <&5 && printf '","stderr_hex":"' && _hex <&7 && printf '"}\n'
} >"$_file.tmp" && [ -e "$_file" ] && mv -f "$_file.tmp" "$_file" || rm -f "$_file.tmp"
case $_ended in killed | timeout) kill -KILL -$$ ;; esac
