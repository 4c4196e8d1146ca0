# account NAME sets $_account, $_owner and $_home.
account() {
	lookup_name passwd "$1"
	_account=${_found%?}
	_owner=${_account#*:*:}; _home=${_owner#*:*:*:}; _home=${_home%%:*}; _owner=${_owner%:*:*:*}
}

# groups_naming NAME prints the groups in whose entry NAME occurs.
groups_naming() {
	lookup group && [ "$_found" ] || give_up "the target lists no groups"
	printf %s "$_found" | while IFS= read -r _line; do
		case $_line in *"$1"*) printf '%s\n' "$_line" ;; esac
	done
}

# make_home NAME SKELETON MODE. The home is root's until it is whole, and goes if it never is.
make_home() (
	account "$1"
	[ ! -e "$_home" ] || exit 0
	_mode= _mask=
	[ ! -r /etc/login.defs ] || while read -r _setting _value _rest; do
		case $_setting in HOME_MODE) _mode=$_value ;; UMASK) _mask=${_value%%[!0-7]*} ;; esac
	done </etc/login.defs
	_mode=${3:-$_mode}
	umask 022
	_whole dirname -- "$_home" && mkdir -p -- "$_answer" && mkdir -m 700 -- "$_home" && cd -- "$_home" || exit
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
	[ -r "$_key.pub" ] || return 0
	say public_key
	while IFS= read -r _line || [ "$_line" ]; do printf '%s\n' "$_line"; done <"$_key.pub"
	say fingerprint; _whole plain ssh-keygen -l -f "$_key.pub" 2>/dev/null && printf %s "$_answer"
}

# make_key NAME FILE FORCE FLAG... makes the key out of the user's reach, then moves it in.
make_key() (
	account "$1"; key_path "$2"; _force=$3; shift 3
	[ "$_force" = true ] || { [ ! -e "$_key" ] && [ ! -e "$_key.pub" ]; } || exit 0
	_whole dirname -- "$_key" || exit
	_dir=$_answer _base=${_key##*/}
	[ -d "$_dir" ] || { mkdir -m 700 -- "$_dir" && chown -h "$_owner" "$_dir"; } && cd -P -- "$_dir" || exit
	if [ -L "$_dir" ] && ! { _whole stat -c %u . && [ "$_answer" = "${_owner%:*}" ]; }; then
		echo "$_dir is a link to a directory that is not the user's" >&2; exit 1
	fi
	_scratch_remove_at_exit
	_scratch_make "${TMPDIR:-/tmp}" || exit
	unset DISPLAY WAYLAND_DISPLAY
	_whole uname -n || exit
	_said=$(plain SSH_ASKPASS_REQUIRE=never ssh-keygen -q -C "ansible-generated on $_answer" "$@" -f "$_scratch/$_base" 2>&1) ||
		{ printf '%s\n' "$_said" >&2; exit 1; }
	chmod 644 "$_scratch/$_base.pub" && chown "$_owner" "$_scratch/$_base" "$_scratch/$_base.pub" && mv -f "$_scratch/$_base" "$_scratch/$_base.pub" .
)
