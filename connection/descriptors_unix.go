//go:build unix

package connection

import (
	"errors"
	"math"
	"syscall"
)

// shortOfDescriptors reports whether the process has fewer free than it should keep spare.
func shortOfDescriptors() bool {
	var rlimit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &rlimit) != nil {
		return false
	}
	limit := int(min(rlimit.Cur, math.MaxInt32))
	spare := min(limit/4, maxSpare)
	// The lowest free number is always given out next. So if the first numbers
	// of the spare range are free, there is no need to count.
	const sample = 4
	if first := limit - spare; hasFree(first, first+sample, sample) {
		return false
	}
	return !hasFree(0, limit, spare)
}

// hasFree reports whether n of the descriptors from low up to high are free.
func hasFree(low, high, n int) bool {
	for fd := high - 1; fd >= low && n > 0; fd-- {
		// Any call would tell. This one is in every system's package syscall, and never blocks.
		if _, err := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_TYPE); errors.Is(err, syscall.EBADF) {
			n--
		}
	}
	return n == 0
}
