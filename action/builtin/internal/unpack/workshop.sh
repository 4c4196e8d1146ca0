# Takes an archive apart in the private folder $_shop. A failure ends the script.

# Keeps each file that is written from here on within a third of the folder's free
# space, and sets $_free to that space in KiB.
_limit() {
	_whole stat -f -c '%a * %S / 1024' "$_shop" || exit
	_free=$(($_answer))
	ulimit -c 0
	# This fails where the limit is lower already.
	ulimit -f $((_free * 2 / 3)) 2>/dev/null || :
}

# These print the line "end", compressed, with any $1 in place of a byte of its checksum.
_end_gzip() { printf '\037\213\010\000\000\000\000\000\002\003\113\315\113\341\002\000'"${1-\\272}"'\171\261\216\004\000\000\000'; }
_end_bzip2() { printf '\102\132\150\061\061\101\131\046\123\131'"${1-\\357}"'\372\261\215\000\000\001\101\000\000\020\006\001\040\000\041\232\150\063\115\007\074\135\311\024\341\102\103\277\352\306\064'; }

# Ends the script unless the program $1, gzip or bzip2, notices a wrong checksum.
_require_checks() { ! _end_$1 x | theirs $1 -dc >/dev/null 2>&1 || give_up "$1 ignores checksums"; }

# Each of these turns its input into the archive, and vouches for any checksums in it.
_from_tar() { cat >"$_shop/archive"; }
_from_zip() { _require_checks gzip; _from_tar; }
_from_gzip() { _to_the_end gzip; }
_from_bzip2() { _to_the_end bzip2; }
_from_zstd() { theirs zstd -dc >"$_shop/archive"; }
_from_xz() {
	# BusyBox's passes over the usual kind of checksum.
	case $(plain xz --version 2>&1 </dev/null) in *'XZ Utils'*) ;; *) give_up "xz may ignore checksums" ;; esac
	theirs XZ_DEFAULTS= XZ_OPT= xz -dc >"$_shop/archive"
}

# The program $1 may stop in silence at bytes that it does not know. Then it misses the line that is added here.
_to_the_end() {
	_require_checks $1
	{ cat && _end_$1; } | theirs $1 -dc >"$_shop/archive" || return
	[ "$(tail -c 4 "$_shop/archive" | tr '\000' 0)" = end ] || give_up "something follows the compressed data"
	_added=4
}

# Makes the archive of the file $1, whose format is $2. Prints its size, and the room for members.
_take_in() {
	_limit
	_added=0
	_from_$2 <"$1" || exit
	{ _whole wc -c; } <"$_shop/archive" || exit
	say sizes
	echo $(($_answer - _added)) $((_free * 1024 / 3))
}

# Prints the blocks of a tar file that are not content, each on a line after its number, compressed.
# Byte 034 stands for NUL and 035 for a newline. A block that has any of 034 to 036 is in hexadecimal, after a colon.
_headers() {
	cd -P "$_shop" || exit
	say headers
	tr '\000\n\034\035' '\034\035\036\036' <archive | fold -b -w 512 | awk '
		content > 0 { content--; next }
		!index($0, "\036") { printf "%.0f %s\n", NR - 1, $0 }
		index($0, "\036") {
			printf "%.0f:", NR - 1
			dump = sprintf("od -An -v -tx1 -j %.0f -N 512 archive", (NR - 1) * 512)
			while ((dump | getline part) > 0) printf "%s", part
			close(dump)
			print ""
		}
		extension > 0 { extension--; next }
		{
			if (substr($0, 149, 8) == "\034\034\034\034\034\034\034\034" && ++ends == 2) exit
			size = 0
			for (i = 125; i <= 136; i++) {
				digit = index("01234567", substr($0, i, 1))
				if (digit) size = size * 8 + digit - 1
			}
			kind = substr($0, 157, 1)
			if (index("xgLK", kind)) extension = int((size + 511) / 512)
			else if (!index("123456", kind)) content = int((size + 511) / 512)
		}' | gzip -1 || exit
}

# Prints $2 bytes of the archive from the offset $1.
_bytes() { dd if="$_shop/archive" bs=131072 iflag=skip_bytes,count_bytes skip=$1 count=$2 2>/dev/null; }

# Prepares to cut out members. None may take the place of another, as where case does not count.
_begin() {
	_limit
	cd -P "$_shop" || exit
	umask 0
	set -C
}

# Makes the empty file $1.
_empty() { true >"$1" || exit; }

# Makes the file $1 of the $3 bytes at the offset $2.
_cut() { _bytes $2 $3 >"$1" || exit; }

# Sets $_start to where the content follows the header of a zip file's member at the offset $1.
_skip_header() {
	set -- $1 $(od -An -v -tu1 -j $1 -N 30 archive)
	[ "$# $2 $3 $4 $5" = "31 80 75 3 4" ] || give_up "a member has no header"
	_start=$(($1 + 30 + ${28} + 256 * ${29} + ${30} + 256 * ${31}))
}

# These two are _cut for the member whose header is at $2. $4 is its checksum and size as they end
# a gzip file, in octal escapes. gzip, whose content is deflated too, can so unpack and check it.
_inflate() {
	_skip_header $2
	{ printf '\037\213\010\000\000\000\000\000\000\003'; _bytes $_start $3; printf "$4"; } | gzip -dc >"$1" || exit
}
_cut_stored() {
	_skip_header $2
	_cut "$1" $_start $3
	_has_ending "$1" "$4" || give_up "a member's checksum is wrong"
}

# Reports whether the file $1 has the checksum and size $2, which are as for _inflate.
_has_ending() {
	set -- "$2" $(gzip -1 <"$1" | tail -c 8 | od -An -v -to1)
	[ "$1" = "\\$2\\$3\\$4\\$5\\$6\\$7\\$8\\$9" ]
}

# Replaces a zip file by its members' contents, if unzip prints $1 bytes that have the ending $2.
_flatten() {
	_limit
	cd -P "$_shop" || exit
	unset UNZIP UNZIPOPT
	if unzip -p archive >flat 2>/dev/null </dev/null && [ $(wc -c <flat) = $1 ] && _has_ending flat "$2"; then
		mv -f flat archive || exit
		say flat
	else
		rm -f flat || exit
	fi
}

# Prints the contents of the members in the parts of the archive that the command $2 prints. $1 is the archive's format.
_contents() {
	[ $1 != zip ] || { $2; return; }
	{ $2 && dd if=/dev/zero bs=1024 count=1; } | TAR_OPTIONS= tar -xOf -
}

# Prints the digest of what the command prints and, if that succeeds, a last word.
_digest() { { "$@" 2>/dev/null </dev/null && echo whole; } | sha1sum; }

# Copies files of the current folder to $_scratch, and makes sure of their sizes.
_copy() {
	cp "$@" "$_scratch" && ask wc -c "$@" && [ "$_found" ] || return
	[ "$_found." = "$(cd "$_scratch" && wc -c "$@" && echo .)" ] || give_up "the copy is incomplete"
}
