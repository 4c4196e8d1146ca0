# Prints what the collectors read. A line "## NAME..." starts a part that runs if
# one of those collectors is chosen. $1 is the folder of local facts, $2 a time
# limit in seconds and $3 a Python interpreter or nothing. Its words follow.
#
# This runs at the start of most plays, so each program started here counts.

## always
exec 2>/dev/null

## env
_env=/usr/bin/env
[ -x $_env ] || _env=$(command -v env)
say env0; (_as_task "$_env" -0) || { say env; (_as_task "$_env"); } || say env_failed

## local
_d=$1
case $_d in "~" | "~/"*) _d=$HOME${_d#?} ;; -*) _d=./$_d ;; esac
[ -z "$_d" ] || for _f in "$_d"/*.fact; do
	[ -e "$_f" ] || continue
	say "fact $_f"
	if [ -f "$_f" ] && [ -x "$_f" ]; then
		# Some programs refuse a working directory that they cannot read, as after become.
		{ _e=$([ -r . ] || case $_f in /*) cd / ;; esac; _as_task "$_f" 2>&1 >&3 3>&- </dev/null); _c=$?; } 3>&1
	elif [ -f "$_f" ] && [ -r "$_f" ]; then
		while IFS= read -r _line; do printf '%s\n' "$_line"; done <"$_f"
		printf %s "$_line"; _c=0
	else
		{ _e=$(cat "$_f" 2>&1 >&3); _c=$?; } 3>&1
	fi
	[ $_c = 0 ] || { say "failed $_f"; printf 'exit status %s: %s' $_c "$_e"; }
done

## always
_whole uname -snrvm || stop uname
_u=$_answer; say uname; printf %s "$_u"
_os=${_u%% *}

## hardware virtual loadavg
[ "$_os" = Linux ] || {
	say sysctl
	for _k in hw.ncpu hw.physicalcpu hw.packages hw.model hw.physmem hw.physmem64 hw.memsize hw.pagesize hw.vendor hw.product \
		machdep.cpu.brand_string vm.stats.vm.v_free_count vm.page_free_count vm.swap_total vm.loadavg kern.boottime \
		kern.vm_guest security.jail.jailed; do
		sysctl $_k
	done
	say now; date +%s
}

## hardware resolver
_limit=$2
bounded() {
	if has timeout; then timeout -s KILL "$_limit" "$@"; return; fi
	"$@" & _p=$!
	{ _s=0; while [ $_s -lt "$_limit" ] && sleep 1; do _s=$((_s + 1)); done; kill -9 $_p; } >/dev/null & _w=$!
	wait $_p; _c=$?; kill $_w; return $_c
}

# The node's first address, and then that address's names. Status 1 is a getent without ahosts.
## resolver
if has getent; then
	_node=${_u#* }; _node=${_node%% *}
	_a=$(bounded getent ahosts "$_node"); _c=$?
	[ $_c != 1 ] || { _a=$(bounded getent hosts "$_node"); _c=$?; }
	[ $_c != 0 ] || { say names; bounded getent hosts "${_a%%[ 	]*}"; _c=$?; }
	say resolver; echo $_c
fi

## platform
case ${_u##* } in x86_64 | aarch64 | ppc64* | mips64*) say bits; getconf LONG_BIT ;; esac

## platform python
_python=$3
if [ $# -gt 3 ] && ! has "$3"; then
	# Only Python itself can tell which program a command line leads to.
	_python=$(shift 3; exec_theirs "$@" -c 'import sys; print(sys.executable)' </dev/null)
fi
for _p in "$_python" /usr/bin/python3 python3 python; do
	[ -n "$_p" ] && has "$_p" || continue
	# Without its developer tools, macOS answers python3 with a dialogue.
	[ "$_os" != Darwin ] || [ "$(command -v "$_p")" != /usr/bin/python3 ] || xcode-select -p >/dev/null || continue
	_v=$(exec_theirs "$_p" -V 2>&1) || continue
	say python; printf %s "$_v"
	say python_path; (PATH=$_search; command -v "$_p")
	break
done

## distribution
[ "$_os" != Darwin ] || { say macos; sw_vers -productVersion; }

## lsb
if has lsb_release; then
	say lsb_release
	[ -s /etc/lsb-release ] || [ -e /etc/debian_version ] || lsb_release -a
fi

## service_mgr
! has systemctl || say systemctl
for _p in /lib/systemd/systemd /usr/lib/systemd/systemd; do
	[ ! /sbin/init -ef $_p ] || say init_is_systemd
done

## systemd
[ ! -d /run/systemd/system ] || { say systemd; systemctl --version; }

## user
_whole id || stop id
_i=$_answer; say id; printf %s "$_i"
_i=${_i#uid=}; _i=${_i%%[!0-9]*}
say passwd
if [ "$_os" = Darwin ]; then id -P; else grep "^[^:]*:[^:]*:$_i:" /etc/passwd || getent passwd "$_i"; fi
say login; printf '%s\n' "${LOGNAME:-${USER-}}" "${HOME-}" "${SHELL-}"

## date_time
_whole date '+%s %z %Z %Y %N' || stop date
_t=$_answer; say date; printf %s "$_t"
case $_t in
*" UTC "*) ;;
*)
	_t=${_t% *}
	say seasons; date -d "${_t##* }-01-01" '+%z %Z'; date -d "${_t##* }-07-01" '+%z %Z'
	;;
esac

## caps
! has capsh || { say capsh; capsh --print; }

## chroot
if [ -n "${debian_chroot-}" ] || { [ -e /proc/1/root/. ] && [ ! / -ef /proc/1/root/. ]; }; then say chroot; fi

## fibre_channel_wwn
say wwn
for _f in /sys/class/fc_host/*/port_name; do [ ! -r "$_f" ] || cat "$_f"; done

## virtual
# It runs in subshells only.
init_environment() { exec tr '\0' '\n' </proc/1/environ; }
case $([ ! -r /proc/1/environ ] || init_environment) in
*container=*) say container; init_environment | grep '^container=' ;;
esac

## network
if [ "$_os" = Linux ] && has ip; then
	say addresses; ip -o addr
	[ -d /sys/class/net ] || { say links; ip -o link; }
	for _family in 4 6; do
		say route$_family
		# BusyBox has no batches.
		ip -$_family -batch - <<END || { ip -$_family route show default; ip -$_family route show table local; }
route show default
route show table local
END
	done
elif has ifconfig; then
	say ifconfig; ifconfig -a
	say netstat; netstat -rn
fi

## hardware
[ ! -d /dev/disk ] || { say disk_links; ls -l /dev/mapper /dev/disk/by-id /dev/disk/by-label /dev/disk/by-uuid; }
[ -r /proc/cpuinfo ] || { say nproc; getconf _NPROCESSORS_ONLN || nproc; }
if [ -r /proc/mounts ]; then
	_table=$(grep -E '^(/|[^ ]*:/)' /proc/mounts); say mounts; printf %s "$_table"
	_format='%S %b %a %c %d %n'
	say sizes
	set --
	while read -r _d _m _t _o; do
		case $_m in *\\*) _m=$(printf "$(printf %s "$_m" | sed s/%/%%/g)") ;; esac
		case $_d,$_t in
		*,) ;;
		# A server that is gone must not hold up the others.
		//* | *:/* | *,fuse*) bounded stat -f -c "$_format" "$_m" & ;;
		*) set -- "$@" "$_m" ;;
		esac
	done <<END
$_table
END
	[ $# = 0 ] || stat -f -c "$_format" "$@"
	wait
elif [ "$_os" != Linux ]; then
	say mount; mount
	say df; bounded df -Pk
fi
