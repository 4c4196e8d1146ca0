# Starts $_supervisor in a session of its own and prints the job file. The script's
# input, of $_size bytes, is the job's.
for _tool in date head mktemp mv od sleep tail tr wc; do
	command -v $_tool >/dev/null || { echo "the target has no $_tool" >&2; exit 1; }
done
_mask=$(umask)
umask 077
# A default ACL overrides the umask, but not the modes that mkdir and mktemp give.
[ -d "$_dir" ] || mkdir -p -m 700 -- "$_dir" || exit
_whole mktemp -d "$_file.XXXXXX" || exit
_streams=$_answer
trap 'rm -rf "$_streams"' EXIT
cat >"$_streams/in" && { _whole wc -c; } <"$_streams/in" || exit
[ $(($_answer)) = "$_size" ] || { echo "the job's input is incomplete" >&2; exit 1; }
# The job's streams have no names, so whatever happens they leave no litter.
# Each output is open for writing, for reading and for measuring.
exec 3<"$_streams/in" 4>"$_streams/out" 5<"$_streams/out" 6>"$_streams/err" 7<"$_streams/err" 8<"$_streams/out" 9<"$_streams/err"
rm -rf "$_streams" || exit
trap - EXIT
_detach=setsid
command -v setsid >/dev/null || _detach=nohup
# The substitution ends when the supervisor has written the file and let go of it.
_started=$(
	[ $_detach = setsid ] || set -m 2>/dev/null
	$_detach /bin/sh -c "$_supervisor" "drover-job-$_id" "$_file" "$_mask" "$_login_path" "$_login_locale" </dev/null 2>&1 &
)
printf %s "$_started"
