package remote

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/python/printed"
)

// parseStat reads the formats in observe.sh into f, and returns the name.
func (f *File) parseStat(text string) (name string, err error) {
	field := strings.SplitN(text, ":", 15)
	bits, err := strconv.ParseUint(field[0], 16, 32)
	if err != nil || len(field) != 15 {
		return "", fmt.Errorf("stat printed %s", printed.Excerpt([]byte(text)))
	}
	number := func(i int) uint64 {
		n, _ := strconv.ParseUint(field[i], 10, 64) // 0 where a system has no such figure
		return n
	}
	f.Mode = fileMode(uint32(bits))
	f.Size = int64(number(1))
	f.UID = int(number(2))
	f.GID = int(number(3))
	f.Owner = accountName(field[4], field[2])
	f.Group = accountName(field[5], field[3])
	f.Atime = epoch(field[6])
	f.Mtime = epoch(field[7])
	f.Ctime = epoch(field[8])
	f.Device = number(9)
	f.Inode = number(10)
	f.Links = int(number(11))
	f.Blocks = int64(number(12))
	f.BlockSize = int64(number(13))
	return field[14], nil
}

func accountName(name, id string) string {
	if name == "UNKNOWN" || strings.Trim(name, "()") == id {
		return ""
	}
	return name
}

// epoch reads seconds that may have nine decimals. A tool that has none prints something else in their place.
func epoch(text string) time.Time {
	whole, decimals, _ := strings.Cut(text, ".")
	sec, _ := strconv.ParseInt(whole, 10, 64)
	nsec, _ := strconv.ParseInt(decimals, 10, 64)
	return time.Unix(sec, nsec)
}
