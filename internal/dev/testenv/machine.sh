# Boots the container $1 on an overlay of the root $2, and stops it when its input
# ends. It runs in the machine's folder, with mounts of its own. $3 is machine_repo.sh.
name=$1 dir=$PWD root=$PWD/root
mkdir "$name" layers root
mount -t tmpfs -o mode=755 tmpfs layers
mkdir layers/upper layers/work
mount -t overlay -o "lowerdir=$2,upperdir=layers/upper,workdir=layers/work" overlay root

cat >"$name/config" <<END
lxc.include = /usr/share/lxc/config/common.conf
lxc.rootfs.path = dir:$root
lxc.uts.name = box
lxc.net.0.type = empty
lxc.apparmor.profile = unconfined
lxc.tty.max = 0
END

rm -f root/etc/ssh/ssh_host_* root/etc/resolv.conf
for key in id_ed25519 root/etc/ssh/ssh_host_ed25519_key; do ssh-keygen -q -t ed25519 -N '' -C '' -f $key; done
cp id_ed25519.pub root/etc/ssh/authorized_keys
echo 'AuthorizedKeysFile /etc/ssh/authorized_keys .ssh/authorized_keys' >root/etc/ssh/sshd_config.d/test.conf
echo "$name $(cat root/etc/ssh/ssh_host_ed25519_key.pub)" >known_hosts
cat >ssh_config <<END
Host $name
User root
IdentityFile $dir/id_ed25519
IdentityAgent none
UserKnownHostsFile $dir/known_hosts
ProxyCommand lxc-attach -P $dir -n $name --clear-env -- /bin/sh -c 'mkdir -p /run/sshd; exec /usr/sbin/sshd -i' 2>/dev/null
END

echo box >root/etc/hostname
printf '127.0.0.1 localhost\n127.0.1.1 box.example.test box\n' >root/etc/hosts
: >root/etc/resolv.conf
# Some of these would reach the kernel, which is the real machine's. The timers would race with tests.
for unit in systemd-sysctl.service systemd-modules-load.service systemd-binfmt.service proc-sys-fs-binfmt_misc.automount \
	systemd-random-seed.service systemd-pstore.service systemd-journald-audit.socket sys-kernel-config.mount \
	sys-kernel-debug.mount sys-kernel-tracing.mount modprobe@.service getty.target timers.target e2scrub_reap.service; do
	ln -s /dev/null root/etc/systemd/system/$unit
done
chroot root /bin/sh -ec "$3"

inside() { lxc-attach -P "$dir" -n "$name" --clear-env -- "$@" </dev/null 2>&1 | cat; }
trap 'lxc-stop -k -P "$dir" -n "$name" || :; wait; rmdir /sys/fs/cgroup/lxc.pivot /sys/fs/cgroup/*/lxc.pivot 2>/dev/null || :' EXIT
trap exit HUP INT TERM
lxc-start -F -P "$dir" -n "$name" </dev/null &
tries=0
until inside systemctl is-system-running --wait | grep -qxE 'running|degraded'; do
	kill -0 $!
	[ $((tries += 1)) -lt 1000 ]
	sleep 0.1
done
inside apt-get -qq update
: >up
read -r line || :
