# Builds, inside a machine, an apt repository of tiny packages in /srv/repo.
export LC_ALL=C
mkdir -p /srv/repo /tmp/build
cd /tmp/build

# deb NAME VERSION [FIELD...] packs what is in ./NAME, with one file more.
deb() {
	name=$1 version=$2 file=$1_$2.deb
	shift 2
	mkdir -p $name/DEBIAN $name/usr/share/$name
	echo $version >$name/usr/share/$name/version
	printf '%s\n' "Package: $name" "Version: $version" 'Architecture: all' 'Section: misc' \
		'Maintainer: Tests <tests@example.test>' 'Description: test package' "$@" >$name/DEBIAN/control
	dpkg-deb -Znone --build $name /srv/repo/$file >/tmp/build/log
	sum=$(sha256sum /srv/repo/$file)
	cat $name/DEBIAN/control >>Packages
	printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' $file "$(stat -c %s /srv/repo/$file)" "${sum%% *}" >>Packages
}

deb tiny-hello 1.0
deb tiny-hello 2.0
deb tiny-lib 1.0
deb tiny-extra 1.0
deb tiny-app 1.0 'Depends: tiny-lib' 'Recommends: tiny-extra'
deb tiny-rival 1.0 'Conflicts: tiny-hello'
deb tiny-provider 1.0 'Provides: tiny-virtual'
deb tiny-unmet 1.0 'Depends: tiny-missing'
deb tiny-c++ 1.0

mkdir -p tiny-conf/DEBIAN tiny-conf/etc
echo setting=1 >tiny-conf/etc/tiny.conf
echo /etc/tiny.conf >tiny-conf/DEBIAN/conffiles
deb tiny-conf 1.0

# tiny-daemon starts its service as Debian's packages do, and so obeys policy-rc.d.
mkdir -p tiny-daemon/DEBIAN tiny-daemon/lib/systemd/system
printf '%s\n' '[Service]' 'ExecStart=/bin/sleep infinity' 'ExecReload=/bin/touch /run/tiny-daemon.reloaded' \
	'[Install]' 'WantedBy=multi-user.target' >tiny-daemon/lib/systemd/system/tiny-daemon.service
printf '%s\n' '#!/bin/sh' 'systemctl enable tiny-daemon.service; deb-systemd-invoke start tiny-daemon.service || :' >tiny-daemon/DEBIAN/postinst
printf '%s\n' '#!/bin/sh' 'systemctl stop tiny-daemon.service' >tiny-daemon/DEBIAN/prerm
chmod 755 tiny-daemon/DEBIAN/p*
deb tiny-daemon 1.0

mv Packages /srv/repo
cd /srv/repo
rm -r /tmp/build
sum=$(sha256sum Packages)
printf 'Origin: Tiny\nSuite: tiny\nDate: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" "${sum%% *}" "$(stat -c %s Packages)" >Release
echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list
