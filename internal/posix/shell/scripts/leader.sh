# The session's leader runs _dv_main. If commands could not open /dev/stdout,
# because it is a socket or another user's pipe, it puts pipes of ours in between.
trap : TERM
_dv_copy() { trap '' TERM; exec dd bs=65536 3>&- 4>&-; }
_dv_usable() { [ ! -e /proc/$$/fd/$1 ] || { [ -p /proc/$$/fd/$1 ] && [ -w /proc/$$/fd/$1 ]; }; }
if _dv_usable 1 && _dv_usable 4; then
	_dv_main
else
	{ trap : TERM; { trap : TERM; exec 4>&1 >&3 3>&-; _dv_main relayed; } | { exec >&4; _dv_copy; }; } 3>&1 | _dv_copy
fi
