package system

import (
	"strconv"
)

// Flags collects a command's options.
type Flags []string

// When adds words if the condition holds.
func (f *Flags) When(condition bool, words ...string) {
	if condition {
		*f = append(*f, words...)
	}
}

// Text adds a flag with its value, unless that is empty.
func (f *Flags) Text(flag, value string) { f.When(value != "", flag, value) }

// Number adds a flag with prefix and n as its value, unless n is nil.
func (f *Flags) Number(flag, prefix string, n *int) {
	if n != nil {
		f.Text(flag, prefix+strconv.Itoa(*n))
	}
}
