package helper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// conversation is one request to a process, and the questions that it asks before it replies.
type conversation struct {
	helper  *helper
	process *process
	// limit is how long the process may go without a word, if it is positive.
	limit time.Duration

	jinja     jinja.Context
	vaulted   func(text string) (encrypted string, ok bool)
	host      Host                          // nil unless the plugin is an action
	inventory func(read func(*hosts.Graph)) // nil unless it is a vars plugin
	// parsed has the strings of the trusted files that the plugin has loaded.
	parsed map[string]bool
	// handed are the values and errors that the process knows by number. The first is the task's variables.
	handed []any
	// keepsAuthored says that the reply is variables, which may hold the author's templates and sealed vaults.
	keepsAuthored bool
}

// Killed is the error of a plugin that has died or had to be killed.
type Killed struct {
	cause error
	stack string
}

func (k *Killed) Error() string { return strings.TrimSpace(k.cause.Error() + "\n" + k.stack) }

// Unwrap returns why the plugin ended, which may be a context's error.
func (k *Killed) Unwrap() error { return k.cause }

// Traceback says where the plugin was.
func (k *Killed) Traceback() string { return k.stack }

// converse returns the value of the reply to a request.
func (c *conversation) converse(ctx context.Context, message *value.Dict) (any, error) {
	c.process.busy = true
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = c.process.conn.SetDeadline(time.Unix(1, 0))
	})
	reply, err := c.untilReply(ctx, message)
	if !stop() {
		<-interrupted
	}
	if err != nil {
		// A lookup's errors='ignore' is for the plugin's own.
		return nil, jinja.Refusal{Err: &Killed{c.explain(ctx, err), c.process.kill()}}
	}
	c.process.busy = false
	if number, isOurs := get[int](reply, "handed"); isOurs {
		return nil, c.handedError(number)
	}
	if _, failed := reply.Get("error"); failed {
		if _, err := c.decode(reply, false); err != nil {
			return nil, err
		}
		text := field[string](reply, "error")
		return nil, raised(text, field[string](reply, "kind"), field[string](reply, "traceback"))
	}
	v, _ := reply.Get("value")
	return c.decode(v, c.keepsAuthored)
}

// untilReply answers questions until there is a reply. After an error the process is of no more use.
func (c *conversation) untilReply(ctx context.Context, message *value.Dict) (*value.Dict, error) {
	for {
		received, err := c.exchange(ctx, message)
		if err != nil {
			return nil, err
		}
		question, asks := get[string](received, "ask")
		if !asks {
			return received, nil
		}
		answer, err := c.answer(ctx, question, received)
		message = value.NewDict("value", answer)
		if err != nil {
			message = value.NewDict("error", c.describe(err))
		}
	}
}

func (c *conversation) exchange(ctx context.Context, message *value.Dict) (*value.Dict, error) {
	// Encoding may take a while, as for a secret that must be fetched, and is not the plugin's time.
	encoded := c.encodeMessage(message)
	var deadline time.Time
	if c.limit > 0 {
		deadline = time.Now().Add(c.limit)
	}
	if err := c.process.conn.SetDeadline(deadline); err != nil {
		return nil, err
	}
	// Only now, since the deadline may have undone a cancellation's.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := c.process.send(encoded); err != nil {
		return nil, err
	}
	received, err := c.process.receive()
	if err != nil {
		return nil, err
	}
	return parseMessage(received)
}

// explain says why an exchange has failed with err.
func (c *conversation) explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("Python gave no answer for %v, and was killed", c.limit)
	}
	return fmt.Errorf("Python has crashed (%v)", err) //nolint:errorlint // An end of file here is nobody else's.
}

// describe returns an error as the process takes it: its kind, its text and its number.
func (c *conversation) describe(err error) []any {
	kind := ""
	text := err.Error()
	if undefined, ok := errors.AsType[*jinja.UndefinedError](err); ok {
		kind = "undefined"
		text = undefined.Msg
	} else if errors.Is(err, connection.ErrUnreachable) {
		kind = "unreachable"
	}
	return []any{kind, text, c.hand(jinja.Broken{Err: err})}
}

// hand returns the number by which the process can name v.
func (c *conversation) hand(v any) int {
	c.handed = append(c.handed, v)
	return len(c.handed) - 1
}

func (c *conversation) handedValue(number int) any {
	if number < 0 || number >= len(c.handed) {
		return jinja.Broken{Err: errors.New("the plugin has kept a value from an earlier call")}
	}
	return c.handed[number]
}

func (c *conversation) handedError(number int) error {
	if broken, ok := c.handedValue(number).(jinja.Broken); ok {
		return broken.Err
	}
	return errors.New("the plugin has raised something that is no error")
}

// raised returns the error for an exception of the plugin's own.
func raised(text, kind, traceback string) error {
	text = strings.TrimSpace(text + "\n" + traceback)
	switch kind {
	case "undefined":
		return &jinja.UndefinedError{Msg: text}
	case "unreachable":
		return fmt.Errorf("%w: %s", connection.ErrUnreachable, text)
	case "unloadable":
		return jinja.Refusal{Err: errors.New(text)}
	}
	return errors.New(text)
}

// get returns a member of a message, if it has one of that type.
func get[T any](message *value.Dict, key string) (T, bool) {
	member, _ := message.GetString(key)
	v, ok := member.(T)
	return v, ok
}

// field is get for a member that may be left out.
func field[T any](message *value.Dict, key string) T {
	v, _ := get[T](message, key)
	return v
}
