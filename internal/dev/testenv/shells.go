package testenv

import (
	"os/exec"
	"strings"
	"testing"
)

// EachShell runs test as a subtest for /bin/sh and for each other POSIX shell that
// the machine has. shell is the command line that starts it, to which "-c" can be added.
func EachShell(t *testing.T, test func(t *testing.T, shell []string)) {
	for _, line := range []string{"sh", "bash --posix", "busybox sh", "mksh", "ksh"} {
		words := strings.Fields(line)
		program, err := exec.LookPath(words[0])
		if err != nil && line != "sh" {
			continue
		}
		t.Run(words[0], func(t *testing.T) {
			test(t, append([]string{program}, words[1:]...))
		})
	}
}
