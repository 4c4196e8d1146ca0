//go:build unix

package tmplfile

import (
	"io/fs"
	"os/user"
	"strconv"
	"syscall"
)

// owner returns the name of a file's owner, or else the number, or else nil.
func owner(info fs.FileInfo) any {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return nil
	}
	if u, err := user.LookupId(strconv.Itoa(int(stat.Uid))); err == nil {
		return u.Username
	}
	return int(stat.Uid)
}
