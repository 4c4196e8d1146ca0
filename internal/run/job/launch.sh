# Starts $_supervisor in a session of its own and prints the job file. The script's
# input, of $_size bytes, is the job's.
for _tool in date head mktemp mv od sleep tail tr wc; do
	command -v $_tool >/dev/null || { echo "the target has no $_tool" >&2; exit 1; }
done
_mask=$(umask)
umask 077
# A default ACL overrides the umask, but not the modes that mkdir and mktemp give.
[ -d "$_dir" ] || mkdir -p -m 700 -- "$_dir" || exit
_scratch_remove_at_exit
_scratch_make "$_dir" || exit
cat >"$_scratch/in" && { _whole wc -c; } <"$_scratch/in" || exit
[ $(($_answer)) = "$_size" ] || { echo "the job's input is incomplete" >&2; exit 1; }
# The job's streams have no names, so whatever happens they leave no litter.
# Each output is open for writing, for reading and for measuring.
exec 3<"$_scratch/in" 4>"$_scratch/out" 5<"$_scratch/out" 6>"$_scratch/err" 7<"$_scratch/err" 8<"$_scratch/out" 9<"$_scratch/err"
_scratch_remove || exit
_detach=setsid
command -v setsid >/dev/null || _detach=nohup
# The substitution ends when the supervisor has written the file and let go of it.
_started=$(
	[ $_detach = setsid ] || set -m 2>/dev/null
	$_detach /bin/sh -c "$_supervisor" "drover-job-$_id" "$_file" "$_mask" "$_login_path" "$_login_locale" </dev/null 2>&1 &
)
printf %s "$_started"
