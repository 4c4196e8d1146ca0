useradd -m ops
useradd -m writer
echo 'ops ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops
mkdir -p /root/.ansible/tmp
cp -r /srv/repo /srv/second
export GIT_AUTHOR_DATE='2020-01-01T00:00Z' GIT_COMMITTER_DATE='2020-01-01T00:00Z'
git init -q -b main /srv/origin
cd /srv/origin
for version in 1 2; do
	echo $version >version
	git add version
	git -c user.name=Tests -c user.email=tests@example.test commit -qm "Version $version"
	git tag v$version
done
