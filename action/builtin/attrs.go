package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/kv"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// Mode is a file's permissions: octal, such as "0644", or symbolic, such as "u=rwX,go-w".
type Mode = remote.Mode

// Preserve is the Mode that gives a copied file its source's permissions.
const Preserve Mode = "preserve"

// State is what an action is to bring about. Each action says which it takes.
type State string

// The states of files and of what is in them.
const (
	Present     State = "present"
	Absent      State = "absent"
	RegularFile State = "file"
	Directory   State = "directory"
	Symlink     State = "link"
	HardLink    State = "hard"
	Touched     State = "touch"
)

// FileStatus is the part of a result that describes a path after the task.
// If nothing is there, only State is registered.
type FileStatus struct {
	State State `json:"state,omitempty"`
	// Mode is in octal.
	Mode Mode `json:"mode"`
	// Owner and Group are names, or else numbers.
	Owner string `json:"owner"`
	Group string `json:"group"`
	UID   int    `json:"uid"`
	GID   int    `json:"gid"`
	Size  int64  `json:"size"`
}

func statusOf(f *remote.File) FileStatus {
	if !f.Exists {
		return FileStatus{State: Absent}
	}
	return FileStatus{
		State: stateOf(f), Mode: remote.ModeOf(f.Mode), UID: f.UID, GID: f.GID, Size: f.Size,
		Owner: cmp.Or(f.Owner, strconv.Itoa(f.UID)), Group: cmp.Or(f.Group, strconv.Itoa(f.GID)),
	}
}

// trim returns the result res, which embeds s, without the keys of a file that is not there.
func (s FileStatus) trim(res any) any {
	if s.Mode != "" {
		return res
	}
	data := value.Of(res).(*value.Dict)
	for _, key := range []string{"mode", "owner", "group", "uid", "gid", "size"} {
		data.Delete(key)
	}
	return data
}

func stateOf(f *remote.File) State {
	switch {
	case !f.Exists:
		return Absent
	case f.IsLink():
		return Symlink
	case f.IsDir():
		return Directory
	case f.Links > 1:
		return HardLink
	}
	return RegularFile
}

// wantedAttrs checks the options that all file actions share.
func wantedAttrs(p action.ActionPlugin, mode Mode, owner, group string, unsafeWrites bool) (remote.Attrs, error) {
	if unsafeWrites {
		return remote.Attrs{}, unsupported(p, "unsafe_writes", "files are only ever replaced in one step")
	}
	_, err := mode.Apply(0, 0)
	return remote.Attrs{Mode: mode, Owner: owner, Group: group}, err
}

func unsupported(p action.ActionPlugin, option, reason string) error {
	return &action.UnsupportedError{Action: p.Info().Name, Options: []string{option}, Reason: reason}
}

// lacking returns those of the wanted attributes that f does not have, with the
// mode in octal. want's mode has been checked.
func lacking(f *remote.File, want remote.Attrs) remote.Attrs {
	var need remote.Attrs
	if want.Owner != f.Owner && want.Owner != strconv.Itoa(f.UID) {
		need.Owner = want.Owner
	}
	if want.Group != f.Group && want.Group != strconv.Itoa(f.GID) {
		need.Group = want.Group
	}
	if f.IsLink() {
		return need
	}
	// A change of owner clears set-id bits, so the mode is then set again.
	if mode := finalMode(f, want.Mode); want.Mode != "" && (mode != f.Mode || need != remote.Attrs{}) {
		need.Mode = remote.ModeOf(mode)
	}
	if timeDiffers(want.Atime, f.Atime) || timeDiffers(want.Mtime, f.Mtime) {
		need.Atime, need.Mtime = want.Atime, want.Mtime
	}
	return need
}

func timeDiffers(want *time.Time, have time.Time) bool {
	return want != nil && want.Unix() != have.Unix()
}

func finalMode(f *remote.File, want Mode) fs.FileMode {
	mode, _ := want.Apply(f.Mode, f.Umask) // checked by wantedAttrs
	return mode
}

// replacing returns want for a file that is to take old's place, with the mode in octal.
func replacing(old *remote.File, want remote.Attrs) remote.Attrs {
	if !old.IsRegular() {
		return creating(0o666, old.Umask, want)
	}
	want.Mode = remote.ModeOf(finalMode(old, want.Mode))
	return want
}

// creating returns want for something new, which starts from base. An empty mode
// stays empty, so that the target's own defaults apply.
func creating(base, umask fs.FileMode, want remote.Attrs) remote.Attrs {
	if want.Mode != "" {
		want.Mode = remote.ModeOf(finalMode(&remote.File{Mode: base &^ umask, Umask: umask}, want.Mode))
	}
	return want
}

// realPath is where changes to f go: through the link, if f was reached by one.
func realPath(f *remote.File) string {
	if f.Target != "" && !f.IsLink() {
		return f.Resolved
	}
	return f.Path
}

// A plan is the changes that a task has decided on.
type plan struct {
	changes []remote.Change
	diffs   []result.Diff
	// adjusted holds the files whose owners may turn out to be right already,
	// under another name.
	adjusted *remote.File
}

func (p *plan) add(c remote.Change) { p.changes = append(p.changes, c) }

// adjust gives the existing file f the wanted attributes.
func (p *plan) adjust(f *remote.File, want remote.Attrs) {
	need := lacking(f, want)
	if need == (remote.Attrs{}) {
		return
	}
	p.add(remote.Change{Op: remote.SetAttrs, Path: realPath(f), Attrs: need})
	p.adjusted = f
	var before, after strings.Builder
	have := statusOf(f)
	for _, attr := range [][3]string{
		{"mode", string(have.Mode), string(need.Mode)}, {"owner", have.Owner, need.Owner}, {"group", have.Group, need.Group},
		{"atime", timeText(&f.Atime), timeText(need.Atime)}, {"mtime", timeText(&f.Mtime), timeText(need.Mtime)},
	} {
		if attr[2] != "" && attr[2] != attr[1] {
			fmt.Fprintf(&before, "%s: %s\n", attr[0], attr[1])
			fmt.Fprintf(&after, "%s: %s\n", attr[0], attr[2])
		}
	}
	p.describe(f.Path+" (file attributes)", before.String(), after.String())
}

func timeText(t *time.Time) string {
	switch {
	case t == nil:
		return ""
	case t.IsZero():
		return "now"
	}
	return t.UTC().Format(time.RFC3339)
}

func (p *plan) describe(name, before, after string) {
	p.diffs = append(p.diffs, result.Diff{BeforeName: name, AfterName: name, Before: before, After: after})
}

// makeDirs makes dir and each directory between it and the ancestor that exists,
// and gives them all the wanted attributes.
func (p *plan) makeDirs(dir, ancestor string, umask fs.FileMode, want remote.Attrs) {
	var dirs []string
	for dir = strings.TrimRight(dir, "/"); dir != "" && path.Clean(dir) != path.Clean(ancestor); dir = parentOf(dir) {
		if base := path.Base(dir); base != "." && base != ".." {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range slices.Backward(dirs) {
		p.add(remote.Change{Op: remote.Mkdir, Path: dir, Attrs: creating(fs.ModeDir|0o777, umask, want)})
	}
}

// parentOf drops the last element and, unlike path.Dir, leaves ".." to the
// target, where it may follow a link. It returns "" at the top.
func parentOf(name string) string {
	dir, _ := path.Split(name)
	return strings.TrimRight(dir, "/")
}

// within returns the path of name in dir.
func within(dir, name string) string { return strings.TrimRight(dir, "/") + "/" + name }

// lacksParent reports whether the directory of the absent file f is absent too.
func lacksParent(f *remote.File) bool {
	return !f.Exists && f.Target == "" && path.Clean(f.Ancestor) != path.Dir(strings.TrimRight(f.Path, "/"))
}

// carryOut makes the changes, unless in check mode, and returns the outcome. If
// subject is not nil, it is brought up to date.
func (p *plan) carryOut(ctx context.Context, req *action.Request, subject *remote.File) (result.Outcome, error) {
	out := result.Outcome{Changed: len(p.changes) > 0, Diffs: p.diffs}
	if !out.Changed || req.Check {
		return out, nil
	}
	work := remote.Request{Changes: p.changes}
	if subject != nil {
		work.Queries = []remote.Query{{Path: subject.Path, Follow: subject.Target != "" && !subject.IsLink() && realPath(subject) == p.lastPath()}}
	}
	found, err := remote.Do(ctx, req.Conn, &work)
	if refused, ok := errors.AsType[*remote.ValidationError](err); ok {
		return result.Outcome{Data: map[string]any{"exit_status": refused.Code, "stdout": refused.Stdout, "stderr": refused.Stderr}}, err
	}
	if err != nil {
		return result.Outcome{}, err
	}
	if subject != nil {
		if p.adjustsOnly(subject) && statusOf(subject) == statusOf(&found[0]) {
			out = result.Outcome{}
		}
		*subject = found[0]
	}
	return out, nil
}

func (p *plan) lastPath() string { return p.changes[len(p.changes)-1].Path }

func (p *plan) adjustsOnly(f *remote.File) bool {
	return p.adjusted == f && len(p.changes) == 1 && p.changes[0].Atime == nil && p.changes[0].Mtime == nil
}

// backupName has the form of Ansible's, whose first number is a process id.
func backupName(name string) string {
	return fmt.Sprintf("%s.%d.%s~", name, 1+rand.N(9_999_999), time.Now().Format("2006-01-02@15:04:05"))
}

// validator splits a validate option into a command's words.
func validator(text string) ([]string, error) {
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "%s") {
		return nil, fmt.Errorf("validate must contain %%s: %s", text)
	}
	argv, err := kv.Split(strings.ReplaceAll(text, "%%", "%"))
	if err != nil {
		return nil, fmt.Errorf("validate: %w", err)
	}
	return argv, nil
}

// maxDiff is the size of the largest file whose changes are shown.
const maxDiff = 104448

// contentDiff shows a change to a file of which before and after may be only the start.
func contentDiff(name string, before, after []byte) result.Diff {
	diff := result.Diff{BeforeName: name, AfterName: name}
	switch {
	case max(len(before), len(after)) > maxDiff:
		diff.Note = fmt.Sprintf("diff skipped: the file is larger than %d bytes", maxDiff)
	case slices.Contains(before, 0) || slices.Contains(after, 0):
		diff.Note = "diff skipped: the file appears to be binary"
	default:
		diff.Before, diff.After = string(before), string(after)
	}
	return diff
}

// writeDiff is contentDiff for a file that is written whole. One that is new has no earlier name.
func writeDiff(dest *remote.File, after []byte) result.Diff {
	diff := contentDiff(dest.Path, dest.Content, after)
	if !dest.Exists {
		diff.BeforeName = ""
	}
	return diff
}

// MaxFileSize is the size of the largest file that is held in memory: by [Slurp],
// [LineInFile], [BlockInFile], [Replace], [Assemble], and [Find] with Contains.
const MaxFileSize = 64 << 20

// checkWhole reports whether f, queried with a Read of MaxFileSize+1, was read whole.
func checkWhole(f *remote.File) error {
	switch {
	case f.Err != nil:
		return f.Err
	case !f.IsRegular():
		return fmt.Errorf("%s is not a regular file", f.Path)
	case len(f.Content) > MaxFileSize:
		return tooLarge(f.Path)
	}
	return nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is larger than %d MiB, the most that this action holds", name, MaxFileSize>>20)
}
