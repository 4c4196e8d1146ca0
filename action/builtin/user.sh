# account NAME sets $_account, $_owner and $_home.
account() {
	_account=$(entries passwd "$1")
	_owner=${_account#*:*:}; _home=${_owner#*:*:*:}; _home=${_home%%:*}; _owner=${_owner%:*:*:*}
}

# make_home NAME SKELETON MODE. The home is root's until it is whole, and goes if it never is.
make_home() (
	account "$1"
	[ ! -e "$_home" ] || exit 0
	_mode=${3:-$(sed -n 's/^HOME_MODE[[:space:]]*//p' /etc/login.defs 2>/dev/null)}
	_mask=$(sed -n 's/^UMASK[[:space:]]*\([0-7]*\).*/\1/p' /etc/login.defs 2>/dev/null)
	umask 022
	mkdir -p -- "$(dirname -- "$_home")" && mkdir -m 700 -- "$_home" && cd -- "$_home" || exit
	trap 'cd / && rm -rf -- "$OLDPWD"' EXIT; trap 'exit 1' HUP INT TERM
	for _f in "$2"/* "$2"/.[!.]* "$2"/..?*; do
		[ ! -e "$_f" ] && [ ! -L "$_f" ] || cp -a -- "$_f" . || exit
	done
	chown -hR "$_owner" . && chmod "${_mode:-$(printf %o $((0777 & ~0${_mask:-22})))}" . && trap - EXIT
)

key_path() { case $1 in /*) _key=$1 ;; *) _key=$_home/$1 ;; esac; }

# show_key FILE follows no link, which the user could point at a secret.
show_key() {
	key_path "$1"
	say key_file; printf %s "$_key"
	[ ! -e "$_key" ] && [ ! -e "$_key.pub" ] || say has_key
	[ -f "$_key.pub" ] && [ ! -L "$_key.pub" ] || return 0
	say public_key; cat -- "$_key.pub"
	say fingerprint; ssh-keygen -l -f "$_key.pub"
}

# make_key NAME FILE FORCE FLAG... makes the key out of the user's reach, then moves it in.
make_key() (
	account "$1"; key_path "$2"; _force=$3; shift 3
	[ "$_force" = true ] || { [ ! -e "$_key" ] && [ ! -e "$_key.pub" ]; } || exit 0
	_dir=$(dirname -- "$_key") _base=${_key##*/}
	[ -d "$_dir" ] || { mkdir -m 700 -- "$_dir" && chown -h "$_owner" "$_dir"; } && cd -P -- "$_dir" || exit
	if [ -L "$_dir" ] && [ "$(stat -c %u .)" != "${_owner%:*}" ]; then
		echo "$_dir is a link to a directory that is not the user's" >&2; exit 1
	fi
	_tmp=$(mktemp -d) || exit
	trap 'rm -rf "$_tmp"' EXIT; trap 'exit 1' HUP INT TERM
	unset DISPLAY WAYLAND_DISPLAY
	_said=$(SSH_ASKPASS_REQUIRE=never ssh-keygen -q -C "ansible-generated on $(uname -n)" "$@" -f "$_tmp/$_base" 2>&1) ||
		{ printf '%s\n' "$_said" >&2; exit 1; }
	chmod 644 "$_tmp/$_base.pub" && chown "$_owner" "$_tmp/$_base" "$_tmp/$_base.pub" && mv -f "$_tmp/$_base" "$_tmp/$_base.pub" .
)
