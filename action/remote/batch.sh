# Checks that an item's answers still hold after the changes of the items before it.
# Only the shell's own tests are used. Only functions are taken from this file.

# Tells the controller that the item, and those after it, have to look again.
_outdated() { _say B; exit 1; }

# Goes on only if the path $1, with $_follow as $2, is as $3 says. sign in batch_script.go writes that.
_expect() {
	_follow=$2
	_feel "$1"
	_sign=$_access$_there
	[ ! -L "$1" ] || _sign=${_sign}l
	[ "$_there" ] || { _climb "$1"; _sign=$_sign$_kind${_above:-/}; }
	[ "$_sign" = "$3" ] || _outdated
}

# Goes on only if the directory $1 is none of the remaining arguments, whose entries have changed.
_expect_apart() {
	_subject=$1
	shift
	for _folder; do [ ! "$_subject" -ef "$_folder" ] || _outdated; done
}

# Goes on only if a new file in the place of $1 will be given its owner and group.
_expect_owned() { [ -O / ] || { [ -O "$1" ] && [ -G "$1" ]; } || _outdated; }

# Sets $_no_acl if GNU ls says that none of the directories has an ACL. It is _draft_directly's question, asked once for all.
_screen() {
	_no_acl= _left=$# _newline='
'
	_listing=$(ls -ldnq --time-style=+ "$@" 2>/dev/null) || return 0
	while [ "$_listing" ]; do
		case $_listing in d?????????[.\ ]*) _left=$((_left - 1)) ;; *) return 0 ;; esac
		case $_listing in *"$_newline"*) _listing=${_listing#*"$_newline"} ;; *) _listing= ;; esac
	done
	[ $_left != 0 ] || _no_acl=1
}
