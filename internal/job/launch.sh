# Starts $supervisor in a session of its own and prints the job file.
mask=$(umask) path=$PATH
PATH=$PATH:/usr/bin:/bin
umask 077
mkdir -p -- "$dir" && cat >"$file.in" || exit
# The job's streams have no names, so whatever happens they leave no litter.
exec 3<"$file.in" 4>"$file.out" 5<"$file.out" 6>"$file.err" 7<"$file.err" 8>&- 9>&-
rm -f -- "$file.in" "$file.out" "$file.err"
detach=setsid
command -v setsid >/dev/null || detach=nohup
# The substitution ends when the supervisor has written the file and let go of it.
started=$(
	[ $detach = setsid ] || set -m 2>/dev/null
	$detach /bin/sh -c "$supervisor" "drover-job-$id" "$file" "$mask" "$path" </dev/null 2>&1 &
)
printf %s "$started"
