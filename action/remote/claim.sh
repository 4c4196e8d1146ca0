# Lets one writer at a time replace a file, and only if it is still what was read.
# Only functions are taken from this file.
#
# A writer claims a file by making a mark beside it, whose name is a stem that
# stands for the file and the writer's nonce. It goes on only if it then sees no
# other mark. With a name each, a dead writer's mark can be removed without a race.

# Tells the controller to read the file again.
_yield() { _say Q; exit 1; }

# Yields if another writer has a mark with the stem $1. One that is 30 seconds old,
# by the file system's own clock, was left by a writer that was killed.
_defer() {
	for _rival in "$1"*; do
		[ -e "$_rival" ] && [ "$_rival" != "$_mark" ] || continue
		# A draft with no shield has only just been written.
		_recent=$_tmp
		[ ! "$_shield" ] || { _recent=$_shield/$_n.now; echo >"$_recent"; }
		_field %Y %m "$_recent"
		_present=$_answer
		_marked=$(_field %Y %m "$_rival" 2>/dev/null && echo "$_answer") || continue
		_age=$((_present - _marked))
		[ ${_age#-} -gt 30 ] || _yield
		rm -f "$_rival" 2>/dev/null
	done
}

# Claims the file that has the stem $1. Looking first keeps two writers from making each other yield.
_claim() {
	_defer "$1"
	_mark=$1$_n
	true >"$_mark" || exit
	_defer "$1"
}

_release() { rm -f "$_mark" || exit; _mark=; }

# Yields unless the claim stands, and $1 has the SHA-1 $2 or, if that is empty, is absent.
_verify() {
	if [ "$2" ]; then
		_is_file "$1" || _yield
		_hash=sha1
		{ _whole _sum; } <"$1" || exit
		[ "${_answer%% *}" = "$2" ] || _yield
	else
		# A link that could be followed has been. Reading again would only find this one again.
		[ -e "$1" ] || [ ! -L "$1" ] || _die "$1 is a link that cannot be followed"
		_is_absent "$1" || _yield
	fi
	[ -e "$_mark" ] || _yield
}
