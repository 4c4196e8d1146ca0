// Package boot restarts a target, and waits until it is back with another boot id.
package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/process"
	"github.com/drover/drover/action/builtin/internal/wait"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/ability"
)

// Options are those of builtin.Reboot.
type Options struct {
	RebootCommand   string
	SearchPaths     []string
	Msg             string
	PreRebootDelay  time.Duration
	PostRebootDelay time.Duration
	RebootTimeout   time.Duration
	ConnectTimeout  time.Duration
	BootTimeCommand string
	TestCommand     string
}

// A Report has the fields of builtin.RebootResult.
type Report struct {
	Rebooted bool
	Elapsed  int
}

// Reboot restarts the target and waits for it. In check mode it only says that it would.
func Reboot(ctx context.Context, req *action.Request, r Options) (Report, error) {
	if err := refuseController(ctx, req); err != nil {
		return Report{}, err
	}
	if req.Check {
		return Report{Rebooted: true}, nil
	}
	argv, delay, err := r.command(ctx, req)
	if err != nil {
		return Report{}, err
	}
	before, err := r.bootID(ctx, req)
	if err == nil {
		err = wait.Sleep(ctx, delay)
	}
	if err != nil {
		return Report{}, err
	}
	start := time.Now()
	if err := r.give(ctx, req, argv); err != nil {
		return Report{}, err
	}
	err = r.awaitReturn(ctx, req, before)
	return Report{Rebooted: true, Elapsed: wait.SecondsSince(start)}, err
}

// refuseController fails if the target can see a file that has just been made here,
// however the connection reaches it.
func refuseController(ctx context.Context, req *action.Request) error {
	token, err := os.CreateTemp("", ".drover-reboot-")
	if err != nil {
		return fmt.Errorf("cannot make sure that the target is not the controller: %w", err)
	}
	defer os.Remove(token.Name())
	defer token.Close()
	name, err := filepath.Abs(token.Name())
	if err != nil {
		return err
	}
	found, err := remote.Observe(ctx, req.Conn, remote.Query{Path: filepath.ToSlash(name)})
	if err == nil && found[0].Exists {
		err = errors.New("Running reboot with local connection would reboot the control node.")
	}
	return err
}

// command returns what reboots, and how long to wait before running it.
func (r Options) command(ctx context.Context, req *action.Request) (argv []string, delay time.Duration, err error) {
	if line := strings.TrimSpace(r.RebootCommand); line != "" {
		line, err = r.locate(ctx, req, line)
		return process.ShellArgv("", line), r.PreRebootDelay, err
	}
	program, err := r.search(ctx, req, "shutdown", "systemctl", "reboot")
	switch path.Base(program) {
	case "systemctl":
		return []string{program, "reboot"}, r.PreRebootDelay, err
	case "reboot":
		return []string{program}, r.PreRebootDelay, err
	}
	when := "now"
	if minutes := int(r.PreRebootDelay.Minutes()); minutes > 0 {
		when = "+" + strconv.Itoa(minutes)
	}
	// A message that starts with a dash would be an option, such as -h.
	return []string{program, "-r", when, strings.TrimLeft(cmp.Or(r.Msg, "Reboot initiated by drover"), "-")}, 0, err
}

// locate gives the program that starts line its full path.
func (r Options) locate(ctx context.Context, req *action.Request, line string) (string, error) {
	name := strings.Fields(line)[0]
	if strings.Contains(name, "/") {
		return line, nil
	}
	program, err := r.search(ctx, req, name)
	if program == name {
		return line, err
	}
	return quote.Word(program) + line[len(name):], err
}

// search returns the first of the programs that is in the search paths, or else that the connection provides.
func (r Options) search(ctx context.Context, req *action.Request, programs ...string) (string, error) {
	dirs := r.SearchPaths
	if len(dirs) == 0 {
		dirs = []string{"/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin"}
	}
	var queries []remote.Query
	for _, program := range programs {
		for _, dir := range dirs {
			queries = append(queries, remote.Query{Path: fileplan.Within(dir, program), Follow: true})
		}
	}
	found, err := remote.Observe(ctx, req.Conn, queries...)
	if err != nil {
		return "", err
	}
	for _, f := range found {
		if f.IsRegular() {
			return f.Path, nil
		}
	}
	source, ok, err := connection.As[ability.ProgramSource](ctx, req.Conn)
	if err != nil {
		return "", err
	}
	for i := 0; ok && i < len(programs); i++ {
		if provided, err := source.ProvidesProgram(ctx, programs[i]); provided || err != nil {
			return programs[i], err
		}
	}
	return "", fmt.Errorf("Unable to find command %q in search paths: %s", programs[0], strings.Join(dirs, ", "))
}

func (r Options) bootID(ctx context.Context, req *action.Request) (string, error) {
	id, err := r.askBootID(ctx, req)
	if err == nil && id == "" {
		err = errors.New("the command printed nothing")
	}
	if err != nil {
		return "", fmt.Errorf("failed to get host boot time info: %w", err)
	}
	return id, nil
}

func (r Options) askBootID(ctx context.Context, req *action.Request) (string, error) {
	if r.BootTimeCommand != "" {
		return rebootStep(ctx, req, r.BootTimeCommand)
	}
	source, stated, err := connection.As[ability.BootSource](ctx, req.Conn)
	switch {
	case err != nil:
		return "", err
	case stated:
		return source.TargetBootID(ctx)
	}
	const file = "/proc/sys/kernel/random/boot_id"
	// Part of an id would pass for a new one.
	said, err := probe.Run(ctx, req.Conn, "say id; if [ -e "+file+" ]; then need cat "+file+"; else need sysctl -n kern.boottime; fi")
	return said.Text("id"), err
}

func rebootStep(ctx context.Context, req *action.Request, line string) (string, error) {
	out, err := remote.Run(ctx, req.Conn, connection.Cmd{Argv: process.ShellArgv("", line)})
	return strings.TrimSpace(string(out.Stdout)), cmp.Or(err, out.Err())
}

// give runs the command. It may well be killed, lose its link or never answer: the boot id will tell.
func (r Options) give(ctx context.Context, req *action.Request, argv []string) error {
	limit, cancel := context.WithTimeout(ctx, r.timeout())
	defer cancel()
	out, err := remote.Run(limit, req.Conn, connection.Cmd{Argv: argv})
	switch {
	case ctx.Err() != nil, errors.Is(err, connection.ErrNotStarted):
		return cmp.Or(ctx.Err(), err)
	case errors.Is(err, connection.ErrUnreachable), limit.Err() != nil, err == nil && (out.Code == 0 || out.Code > 128):
		return nil
	}
	return fmt.Errorf("Reboot command failed: %w", cmp.Or(err, out.Err()))
}

func (r Options) timeout() time.Duration { return cmp.Or(r.RebootTimeout, 10*time.Minute) }

func (r Options) awaitReturn(ctx context.Context, req *action.Request, before string) error {
	if err := wait.Sleep(ctx, r.PostRebootDelay); err != nil {
		return err
	}
	again := wait.Redial{Timeout: r.timeout(), Sleep: 2 * time.Second, Attempt: r.ConnectTimeout}
	err := again.Until(ctx, req, "last boot time check", func(ctx context.Context) error {
		id, err := r.bootID(ctx, req)
		if err == nil && id == before {
			err = errors.New("boot time has not changed")
		}
		return err
	})
	if err != nil {
		return err
	}
	return again.Until(ctx, req, "post-reboot test command", func(ctx context.Context) error {
		_, err := rebootStep(ctx, req, cmp.Or(r.TestCommand, "whoami"))
		return err
	})
}
