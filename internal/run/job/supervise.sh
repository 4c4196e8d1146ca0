# Runs _work for at most _limit seconds and keeps the job file $1 up to date. $2 is
# the login's umask, and $3 and $4 are what is needed to restore its environment.
_file=$1 _login_path=$3 _login_locale=$4
_whole date +%s || exit
_start=$_answer
trap '_ended=killed' TERM
_whole mktemp "$_file.XXXXXX" || exit
_draft=$_answer
printf '%s,"started":true,"finished":false,"pid":%d}\n' "$_opening" $$ >"$_draft" &&
	mv -f "$_draft" "$_file" && cat "$_file" || { rm -f "$_draft"; exit 1; }
exec >/dev/null 2>&1

sleep "$_limit" 3<&- 4>&- 5<&- 6>&- 7<&- 8<&- 9<&- &
_timer=$!
{
	(umask "$2"; exec <&3 >&4 2>&6 3<&- 4>&- 5<&- 6>&- 7<&- 8<&- 9<&-; _work)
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
# The sizes let the controller tell output that a tool cut short from all of it.
_size() { if _whole wc -c; then echo $(($_answer)); else echo -1; fi; }
_ending() {
	_whole date +%s &&
		printf '%s,"ended":"%s","rc":%d,"start":%s,"end":%s,' "$_opening" $_ended $_rc "$_start" "$_answer" &&
		printf '"stdout_size":%s,"stderr_size":%s,"stdout_hex":"' "$(_size <&8)" "$(_size <&9)" &&
		_hex <&5 && printf '","stderr_hex":"' && _hex <&7 && printf '"}\n'
}
# A file that was cleaned up meanwhile stays gone.
if [ -e "$_file" ] && _whole mktemp "$_file.XXXXXX"; then
	_draft=$_answer
	_ending >"$_draft" && [ -e "$_file" ] && mv -f "$_draft" "$_file" || rm -f "$_draft"
fi
case $_ended in killed | timeout) kill -KILL -$$ ;; esac
