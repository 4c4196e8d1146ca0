package executor

import (
	"context"
	"sync"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/posix/shell"
)

// taskConn adds the task's environment to a binding that it takes only when
// first used, so that a task on the controller never looks at connection settings.
type taskConn struct {
	item    *item
	env     map[string]string
	once    sync.Once
	binding connection.Binding
	err     error
}

func (c *taskConn) bind() (connection.Binding, error) {
	c.once.Do(func() {
		become := c.item.task.Become
		if c.item.task.AsLogin {
			become = nil
		}
		binding, err := c.item.job.Bind(c.item.target(), c.item.vars(), become)
		c.binding, c.err = binding, shell.Refused(err)
	})
	return c.binding, c.err
}

func (c *taskConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	binding, err := c.bind()
	if err != nil {
		return connection.Exit{}, err
	}
	if len(c.env) > 0 {
		own := *cmd
		own.Env = script.WithTask(cmd.Env, c.env)
		cmd = &own
	}
	return binding.Exec(ctx, cmd)
}

func (c *taskConn) Unwrap(context.Context) (connection.Connection, error) { return c.bind() }

func (c *taskConn) Reset(ctx context.Context) error {
	binding, err := c.bind()
	if err != nil {
		return err
	}
	return binding.Reset(ctx)
}

func (c *taskConn) Close() error {
	c.once.Do(func() { c.err = context.Canceled })
	if c.binding == nil {
		return nil
	}
	return c.binding.Close()
}
