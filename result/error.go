package result

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// Error is the error of a task or a step that failed, lost its host or was cancelled.
// Find it with [errors.As], in the error of drover.Do, action.Call or a run.
//
// In a run, Origin and Report are as the task's event has them: secrets are masked,
// and NoLog has removed the data and the message. So its text is safe to show.
type Error struct {
	Origin
	Report
	// Err is the action's own error. It is nil if there was none, as when a command
	// exits with a status other than 0. NoLog does not hide it. If it would show a
	// secret, it is a masked stand-in, through which errors.Is and errors.As find the original.
	Err error `json:"-"`
}

// Error names the host, the task and the cause. For a command, it adds the exit
// status and the last line of stderr.
func (e *Error) Error() string {
	subject := e.Task.Name
	switch {
	case e.Delegate != "":
		subject = fmt.Sprintf("%s -> %s: %s", e.Host, e.Delegate, subject)
	case e.Host != "":
		subject = fmt.Sprintf("%s: %s", e.Host, subject)
	}
	return subject + ": " + e.cause()
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

func (e *Error) cause() string {
	if e.Task.NoLog {
		return string(e.Status) + " (hidden by no_log)"
	}
	cause := cmp.Or(e.Msg, string(e.Status))
	// The message is then the text of another Error, which has said the rest.
	if _, relayed := errors.AsType[*Error](e.Err); relayed {
		return cause
	}
	if rc, ok := e.Data["rc"].(int); ok && rc != 0 {
		cause += fmt.Sprintf(" (rc %d)", rc)
	}
	stderr, _ := e.Data["stderr"].(string)
	stderr = strings.TrimSpace(stderr)
	// The line comes from a host, so it is quoted and kept short.
	if last := stderr[strings.LastIndexByte(stderr, '\n')+1:]; last != "" {
		cause += fmt.Sprintf(": %.200q", last)
	}
	return cause
}
