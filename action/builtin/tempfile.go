package builtin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/filestate"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/result"
)

// Tempfile makes a new file or directory that only its owner may use. It is
// skipped in check mode. Its result is a [FileResult].
type Tempfile struct {
	// State is RegularFile, the default, or Directory.
	State State `arg:"state,choices=file|directory"`
	// Path is the directory to make it in. The default is the target's $TMPDIR, or /tmp.
	Path string
	// Prefix starts the name. Nil means "ansible.".
	Prefix *string
	Suffix string
}

// Info implements [action.ActionPlugin].
func (Tempfile) Info() action.Info { return action.Info{Name: "tempfile"} }

// Returns implements [action.Typed].
func (Tempfile) Returns() FileResult { return FileResult{} }

// Run implements [action.ActionPlugin].
func (t Tempfile) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if req.Check {
		return notInCheckMode(t), nil
	}
	name := *cmp.Or(t.Prefix, new("ansible.")) + strings.ToLower(rand.Text()[:12]) + t.Suffix
	if strings.Contains(name+t.Path, "\x00") {
		return result.Outcome{}, errors.New("a path cannot hold a NUL byte")
	}
	name, err := filestate.MakeTemp(ctx, req.Conn, ability.Temp{Dir: t.Path, Name: name, Directory: t.State == Directory})
	if err != nil {
		return result.Outcome{}, fmt.Errorf("cannot make a temporary %s: %w", cmp.Or(t.State, RegularFile), err)
	}
	made, err := remote.Stat(ctx, req.Conn, remote.Query{Path: name})
	return result.Outcome{Changed: true, Data: FileResult{Path: name, FileStatus: statusOf(&made)}}, err
}
