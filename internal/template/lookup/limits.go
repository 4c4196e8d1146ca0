package lookup

import (
	"fmt"

	"github.com/drover/drover/internal/template/jinja"
)

// The limits of one lookup. docs/templates.md lists them.
const (
	maxInput   = 128 << 20 // bytes of a file, a command's output or a response
	maxLines   = 1 << 22
	maxResults = 1_000_000 // of the lookups whose results outgrow their terms
	maxMembers = 1 << 23   // in all of their rows
)

var (
	errTooMany = refusef("the result would have more than %d items", maxResults)
	errTooWide = refusef("the result's rows would have more than %d items in all", maxMembers)
)

// refusef returns an error that errors='ignore' does not hide: Ansible has no such limit, and might have had an answer.
func refusef(format string, args ...any) error {
	return jinja.Refusal{Err: fmt.Errorf(format, args...)}
}

// held counts text towards the memory of the render, for as long as any part of it is in use.
func (r *Request) held(text string) (string, error) { return text, r.Call.Hold(text) }
