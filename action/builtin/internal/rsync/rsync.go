// Package rsync does the work of synchronize.
//
// The client is the rsync that gets the task's options, on the controller or the delegate.
// The server is the one that the client asks for on the task's host. The client's remote
// shell is a bridge to the streams of the client's own command, and the controller joins
// those to the server's command. So neither machine needs a way to log in to the other.
package rsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// Options are the fields of builtin.Synchronize.
type Options struct {
	Src, Dest, Mode                                   string
	Archive                                           *bool
	Recursive, Links, Perms, Times, Owner, Group      *bool
	Dirs, CopyLinks, Checksum, Delete, ExistingOnly   bool
	LinkDest                                          []string
	Partial                                           bool
	DelayUpdates, Compress                            *bool
	Quiet                                             bool
	RsyncOpts                                         []string
	RsyncPath                                         string
	RsyncTimeout                                      time.Duration
	DestPort                                          int
	PrivateKey                                        string
	SetRemoteUser                                     *bool
	UseSSHArgs, VerifyHost, SSHConnectionMultiplexing bool
}

func refuse(name, reason string) error { return option.Refuse("synchronize", name, reason) }

// Run makes the transfer or, in check mode, has rsync say what it would do.
func (o Options) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	t, err := o.newTransfer(req)
	if err != nil {
		return result.Outcome{}, err
	}
	// A stub rehearses the action with an ended context, to have only its options checked.
	if err := ctx.Err(); err != nil {
		return result.Outcome{}, err
	}
	defer t.close()
	if err := t.findEnds(ctx); err != nil {
		return result.Outcome{}, err
	}
	if err := t.placePaths(ctx); err != nil {
		return result.Outcome{}, err
	}

	limit := printed.LimitOf(ctx, req.MaxOutput)
	out := &clientOutput{listing: limit.Capture(), errors: printed.Capture{Max: maxErrors}, live: req.Stdout}
	if o.Quiet {
		out.live = io.Discard
	}
	ended, err := t.run(ctx, out)
	if err != nil {
		return result.Outcome{}, err
	}
	if !out.complete {
		return result.Outcome{}, fmt.Errorf("rsync on %s was cut short (exit status %d): %s", t.client.name, ended.client, printed.Excerpt(out.line))
	}
	return t.report(ended, out), nil
}

// A transfer is one run of the action.
type transfer struct {
	Options
	req *action.Request
	// program is the client's.
	program string
	// extra is RsyncOpts as words, less --rsync-path, which has gone into RsyncPath.
	extra []string

	client end
	// server is nil if the client does all the work, on its own machine or with a daemon.
	server *end
	// serverDir is where the server starts. Empty means where the connection puts it.
	serverDir string
	// leases are the connections that the transfer has to close.
	leases []io.Closer
}

func (t *transfer) close() {
	for _, lease := range t.leases {
		_ = lease.Close() // The result is known.
	}
}

func (t *transfer) pulls() bool { return t.Mode == "pull" }

// hostPath returns the one of Src and Dest that is on the task's host.
func (t *transfer) hostPath() *string {
	if t.pulls() {
		return &t.Src
	}
	return &t.Dest
}

func (t *transfer) report(ended ending, out *clientOutput) result.Outcome {
	// As when it runs ssh, rsync has the higher of the two statuses.
	rc := max(ended.client, ended.server)
	data := value.NewDict("rc", rc, "cmd", t.shown())
	complaints := ended.serverErrors + out.errors.String()
	_, _ = io.WriteString(t.req.Stderr, complaints) // It never fails.
	if rc != 0 {
		return result.Outcome{Failed: true, Msg: t.diagnose(ended, complaints), Data: data}
	}

	outcome := result.Outcome{Changed: out.changed, Data: data}
	listing := out.listing.String()
	if out.listing.Exceeded() {
		listing = listing[:strings.LastIndexByte(listing[:len(listing)-1], '\n')+1]
		data.Set("stdout_truncated", true)
		outcome.Warnings = []string{fmt.Sprintf("rsync's list of changes is cut off after %d bytes", len(listing))}
	}
	if t.req.Diff && listing != "" {
		outcome.Diffs = []result.Diff{{Note: listing}}
	}
	if t.Quiet {
		listing = ""
	}
	outcome.Msg = listing
	data.Set("msg", listing)
	data.Set("stdout_lines", value.Of(strings.FieldsFunc(listing, func(r rune) bool { return r == '\n' })))
	return outcome
}

// diagnose returns the message of a transfer that failed.
func (t *transfer) diagnose(ended ending, complaints string) string {
	const notFound = 127
	switch {
	case ended.server == notFound:
		return fmt.Sprintf("rsync was not found on %s: install it there, or set rsync_path\n%s", t.server.name, ended.serverErrors)
	case ended.client == notFound:
		return fmt.Sprintf("rsync was not found on %s: install it there, or set ansible_rsync_path\n%s", t.client.name, complaints)
	case complaints == "":
		return fmt.Sprintf("rsync ended with status %d", max(ended.client, ended.server))
	}
	return complaints
}

const (
	// itemMark starts each line in which the client itemizes a file.
	itemMark = "<<item>>"
	// maxErrors is how much is kept of what each rsync complains of.
	maxErrors = 1 << 20
	// maxLine is far more than two escaped paths take.
	maxLine = 1 << 20
)

// clientOutput takes apart what clientScript prints on its standard error.
type clientOutput struct {
	listing *printed.Capture
	errors  printed.Capture
	live    io.Writer
	// changed is judged from every line, also from those that listing has no room for.
	changed bool
	// complete reports that rsync has ended, so that all the rest is its errors.
	complete bool
	line     []byte
}

func (o *clientOutput) Write(p []byte) (int, error) {
	rest := p
	for !o.complete {
		i := bytes.IndexAny(rest, "\n\x00")
		if i < 0 {
			o.line = append(o.line, rest...)
			if len(o.line) > maxLine {
				return 0, errors.New("rsync printed a line of more than 1 MiB")
			}
			return len(p), nil
		}
		o.complete = rest[i] == 0
		o.line = append(o.line, rest[:i]...)
		if !o.complete || len(o.line) > 0 {
			o.endLine()
		}
		rest = rest[i+1:]
	}
	_, err := o.errors.Write(rest)
	return len(p), err
}

func (o *clientOutput) endLine() {
	line := append(o.line, '\n')
	// With --progress, a line may start with a count of files.
	if before, item, isItem := bytes.Cut(line, []byte(itemMark)); isItem {
		o.changed = o.changed || isChange(item)
		line = append(before, item...)
	}
	_, _ = o.listing.Write(line) // Neither ever fails.
	_, _ = o.live.Write(line)
	o.line = o.line[:0]
}

// isChange reports whether an itemized line tells of a change. A verbose rsync lists the
// other files too, with a dot, their type, and spaces in place of their attributes.
func isChange(item []byte) bool {
	return len(item) < 3 || item[0] != '.' || item[2] != ' '
}
