package rsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"reflect"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/scope"
)

// An end is a machine on which one of the two rsyncs runs.
type end struct {
	name string
	// dialer and become are nil for the controller itself, and where no run tells the way.
	dialer connection.Dialer
	become *connection.Become
	conn   connection.Connection
}

func (e end) login() connection.Target { return connection.Target{Host: e.name, Dialer: e.dialer} }

func (e end) onController() bool {
	if _, ok := e.conn.(controller); ok {
		return true
	}
	local, ok := e.dialer.(ability.LocalDialer)
	return ok && local.OnController()
}

// A turn is the engine's part in a task.
type turn interface {
	// Delegates reports whether the task has a delegate, which may be its own host.
	Delegates(*scope.Scope) (bool, error)
	// Lease returns a lease on a target of the run, beside the one that the task has.
	Lease(connection.Target) (connection.Binding, error)
}

// findEnds decides where the client runs, and the server if there is one.
func (t *transfer) findEnds(ctx context.Context) error {
	req := t.req
	task := scope.Of(req.Vars).Task()
	target, err := t.endAt(req.Target)
	if err != nil {
		return err
	}
	target.conn = req.Conn
	delegated := req.Target != req.Host
	if run, ok := task.Turn.(turn); ok && !delegated {
		if delegated, err = run.Delegates(scope.Of(req.Vars)); err != nil {
			return err
		}
	}

	if delegated || target.onController() {
		t.client = target
	} else {
		if task.StandIn != nil && task.StandIn() != nil {
			return errSimulated
		}
		t.client = end{name: "the controller", conn: t.openController()}
	}
	withinHost := req.Target == req.Host && (delegated || target.onController())
	if !withinHost && !isURL(*t.hostPath()) {
		if err := t.findServer(target); err != nil {
			return err
		}
	}

	for _, e := range []*end{&t.client, t.server} {
		if e == nil {
			continue
		}
		// A Launcher runs no scripts, and so no rsync.
		_, simulated, err := connection.As[ability.Launcher](ctx, e.conn)
		if err != nil {
			return err
		}
		if simulated {
			return errSimulated
		}
	}
	return nil
}

var errSimulated = refuse("src, dest", "a simulated machine has no rsync: stub this task, with drovertest.Stubs")

// findServer sets the server's end. target is the end that the request's connection leads to.
func (t *transfer) findServer(target end) error {
	server := target
	var err error
	if t.req.Target != t.req.Host {
		if server, err = t.endAt(t.req.Host); err != nil {
			return err
		}
	}
	if port, has := portOf(server.dialer); has && t.DestPort != 0 && t.DestPort != port {
		return refuse("dest_port", fmt.Sprintf("rsync goes through the host's own connection, on port %d: set ansible_port for the task", port))
	}
	// RsyncPath says by itself as whom rsync runs.
	if t.RsyncPath != "" && server.become != nil {
		server.become = nil
		server.conn = nil
	}
	if server.conn == nil {
		way := server.login()
		way.Become = server.become
		server.conn, err = t.lease(way)
	}
	t.server = &server
	return err
}

// endAt returns the task's way to a host, without a connection.
func (t *transfer) endAt(host string) (end, error) {
	s := scope.Of(t.req.Vars)
	running := s.Running()
	var (
		way connection.Target
		err error
	)
	switch {
	case running == nil || s.Task().Route == nil:
	case running.Way != nil && running.Way.Target.Host == host && running.Way.Target.Dialer != nil:
		way = running.Way.Target
	default:
		way, err = s.Task().Route(host, s, running.Become)
	}
	return end{name: host, dialer: way.Dialer, become: way.Become}, err
}

// lease returns a connection that lasts until the transfer is closed.
func (t *transfer) lease(target connection.Target) (connection.Connection, error) {
	run, ok := scope.Of(t.req.Vars).Task().Turn.(turn)
	if !ok {
		return nil, fmt.Errorf("outside a run there is no way to %s", target.Host)
	}
	binding, err := run.Lease(target)
	if err != nil {
		return nil, err
	}
	t.leases = append(t.leases, binding)
	return binding, nil
}

// portOf returns the port of an SSH Dialer, whose type an action may not import.
func portOf(d connection.Dialer) (port int, has bool) {
	const sshPort = 22
	settings := reflect.Indirect(reflect.ValueOf(d))
	if settings.Kind() != reflect.Struct {
		return 0, false
	}
	field := settings.FieldByName("Port")
	if !field.CanInt() {
		return 0, false
	}
	return cmp.Or(int(field.Int()), sshPort), true
}

// controller runs commands on this machine with the task's environment. Its shells end
// what they have started when a command is cancelled, and when this process dies.
type controller struct {
	shells *shell.Client
	env    map[string]string
}

// openController returns a connection that starts in the playbook's folder, and lasts until the transfer is closed.
func (t *transfer) openController() connection.Connection {
	search := scope.Of(t.req.Vars).Task().Files
	open := func(_ context.Context, argv []string) (*shell.Stream, error) {
		cmd := exec.Command(argv[0], argv[1:]...)
		if dir := playbookDir(search); search.OnDisk(dir) {
			cmd.Dir = dir
		}
		p, err := shell.StartProcess(cmd)
		if err != nil {
			return nil, err
		}
		return &p.Stream, nil
	}
	c := controller{shells: shell.New(shell.Config{Open: open}), env: t.req.Env}
	t.leases = append(t.leases, c)
	return c
}

func (c controller) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	own := shell.Cmd(*cmd)
	own.Env = script.WithTask(cmd.Env, c.env)
	code, err := c.shells.Exec(ctx, &own)
	if errors.Is(err, connection.ErrUnreachable) {
		// Trouble here says nothing of whether the host can be reached.
		err = errors.New("running rsync on the controller: " + err.Error())
	}
	return connection.Exit{Code: code}, err
}

func (c controller) Close() error {
	c.shells.Close()
	return nil
}
