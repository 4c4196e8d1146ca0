# Runs _dv_job once on the stream's own input. The end of that input belongs to
# the command, so a watcher learns of a hang-up by failing to write.
printf "$_dv_mark" "P $_dv_top"
# A child that has not run yet would lose a signal that its parent traps, and a
# watcher that missed its dismissal would kill the command's daemons.
trap - TERM
{
	trap '' PIPE
	trap 'kill $!; exit' TERM
	exec 6>&4 4>&- 5>&1 >/dev/null
	# URG asks for a heartbeat at once, and on both streams. A write that it interrupts is no hang-up.
	trap '_dv_asked=1; kill $!; printf "$_dv_mark" H >&6' URG
	while _dv_asked=; sleep 1 5>&- 6>&- & wait $!; printf "$_dv_mark" H >&5 || [ "$_dv_asked" ]; do :; done
	exec /bin/sh -c "$_dv_kill" drover $_dv_top
} </dev/null &
_dv_watcher=$!
printf "$_dv_mark" "B $_dv_watcher"
trap _dv_cut=1 TERM
[ "$_dv_sid" ] && _dv_now && _dv_from=$_dv_pid
# A job that started after the TERM would get only the KILL, and no chance to tidy up.
([ -z "$_dv_cut" ] || exit 143; _dv_outputs; _dv_job)
_dv_end="L $?"
[ "$_dv_sid" ] && _dv_settle
[ "$_dv_cut$_dv_left" = holder ] && _dv_end=W${_dv_end#L}
printf "$_dv_mark" "$_dv_end" && [ -z "$_dv_cut" ] && kill $_dv_watcher
# In a subshell, since the watcher's end would interrupt BusyBox's wait for room in the pipe.
(printf "$_dv_mark" "$_dv_end") >&4
# buildah, and a sudo that logs the output, drop what they hold when this shell ends. For sudo
# that is up to a pipe's 16 pages, and 64 KiB of its own. Filler, which nobody reads, pushes
# the markers through.
if [ $_dv_droppers != 0 ]; then
	if [ "$_dv_left" = holder ]; then
		_dv_relayed=1
	elif [ -z "$_dv_cut" ]; then
		_dv_x="if=/dev/zero bs=$(getconf PAGESIZE || echo 4096) count=$((33 * _dv_droppers))"
		dd $_dv_x
		dd $_dv_x >&4
	fi
fi
# Podman can drop the last output of a program that ends with input unread.
[ "$_dv_drain" ] && [ -z "$_dv_cut" ] && cat >/dev/null
# Relays that a child keeps open must not keep the leader, and with it the channel,
# once the controller has stopped listening. Podman would never let that be noticed.
if [ "$_dv_relayed" ] && [ "$_dv_cut$_dv_left" = holder ]; then
	trap '' PIPE
	while sleep 1 && [ -z "$_dv_drain" ] && printf "$_dv_mark" H; do :; done
	kill -KILL $_dv_top
fi
