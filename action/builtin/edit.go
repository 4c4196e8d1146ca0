package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/pyre"
	"github.com/drover/drover/result"
)

// EditResult is what [LineInFile], [BlockInFile] and [Replace] register.
type EditResult struct {
	// BackupFile is the backup's name. LineInFile gives it as Backup too.
	BackupFile string `json:"backup_file"`
	Backup     string `json:"backup"`
	// Found is how many lines LineInFile removed.
	Found int `json:"found"`
	// RC is 256 for a directory, and 257 for a file that does not exist.
	RC int `json:"rc"`
}

// An edit changes a file that is held whole.
type edit struct {
	path           string
	attrs          remote.Attrs
	validate       []string
	create, backup bool
	// noun is what a message calls a missing file.
	noun string
	// ifMissing, if not empty, is the message of a task that has no need of the file.
	ifMissing string
	// apply returns the new text, and what to say of it. A missing file is made only if there is something to say.
	apply func(text string, exists bool) (edited, msg string, err error)
}

// check takes the options that may be wrong.
func (e *edit) check(a action.ActionPlugin, mode Mode, owner, group string, unsafeWrites bool, validate, encoding string) (err error) {
	if err := checkEncoding(a, encoding); err != nil {
		return err
	}
	if e.attrs, err = wantedAttrs(a, mode, owner, group, unsafeWrites); err == nil {
		e.validate, err = validator(validate)
	}
	return err
}

func checkEncoding(a action.ActionPlugin, encoding string) error {
	if !slices.Contains([]string{"", "utf-8", "utf8"}, strings.ToLower(encoding)) {
		return unsupported(a, "encoding", "text is taken as UTF-8, and other bytes are kept as they are")
	}
	return nil
}

// run returns an outcome whose Data is a map, which has backup_file if there is one.
func (e *edit) run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	f, err := remote.Stat(ctx, req.Conn, remote.Query{Path: e.path, Expand: true, Follow: true, Read: MaxFileSize + 1})
	data := map[string]any{}
	switch {
	case err != nil:
	case f.IsDir():
		data["rc"], err = 256, fmt.Errorf("Path %s is a directory !", f.Path)
	case f.Exists:
		err = checkWhole(&f)
	case e.ifMissing != "":
		return result.Outcome{Msg: e.ifMissing, Data: data}, nil
	case !e.create:
		data["rc"], err = 257, fmt.Errorf("%s %s does not exist !", cmp.Or(e.noun, "Path"), f.Path)
	}
	if err != nil {
		return result.Outcome{Data: data}, err
	}
	return e.change(ctx, req, &f)
}

func (e *edit) change(ctx context.Context, req *action.Request, f *remote.File) (result.Outcome, error) {
	text, msg, err := e.apply(string(f.Content), f.Exists)
	if err != nil {
		return result.Outcome{}, err
	}
	var todo plan
	data := map[string]any{}
	if text != string(f.Content) || !f.Exists && msg != "" {
		if backup := e.rewrite(req, &todo, f, text); backup != "" {
			data["backup_file"] = backup
		}
	} else if f.Exists {
		todo.adjust(f, e.attrs)
	}
	if f.Exists && lacking(f, e.attrs) != (remote.Attrs{}) {
		msg = strings.TrimPrefix(msg+" and ownership, perms or SE linux context changed", " and ")
	}
	out, err := todo.carryOut(ctx, req, nil)
	if err == nil {
		data["msg"], out.Data = msg, data
	}
	return out, err
}

func (e *edit) rewrite(req *action.Request, todo *plan, f *remote.File, text string) (backup string) {
	if lacksParent(f) {
		todo.makeDirs(parentOf(f.Path), f.Ancestor, f.Umask, remote.Attrs{})
	}
	if e.backup && f.Exists && !req.Check {
		backup = backupName(f.Path)
	}
	todo.add(remote.Change{
		Op: remote.Write, Path: realPath(f), Content: strings.NewReader(text),
		Attrs: replacing(f, e.attrs), Validate: e.validate, Backup: backup,
	})
	if req.Diff {
		todo.diffs = append(todo.diffs, contentDiff(f.Path, f.Content, []byte(text)))
	}
	return backup
}

// lines is a file's text. Each line has its own ending, which the last may lack.
type lines []string

func linesOf(text string) lines { return slices.Collect(strings.Lines(text)) }

func (l lines) String() string { return strings.Join(l, "") }

// body returns a line without its ending.
func body(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }

// ending is the one that new lines get: that of the first.
func (l lines) ending() string {
	if len(l) > 0 && strings.HasSuffix(l[0], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// terminated returns text as whole lines with the given ending.
func terminated(text, ending string) lines {
	added := linesOf(text + "\n")
	for i, line := range added {
		added[i] = body(line) + ending
	}
	return added
}

// insert puts text, which has no last ending, before line i.
func (l lines) insert(i int, text string) lines {
	if i > 0 && !strings.HasSuffix(l[i-1], "\n") {
		l[i-1] += l.ending()
	}
	return slices.Insert(l, i, terminated(text, l.ending())...)
}

// A lineTest is given a line with its ending.
type lineTest func(line string) (bool, error)

func equals(text string) lineTest {
	return func(line string) (bool, error) { return body(line) == text, nil }
}

// searchLine searches a line as if its ending were a plain newline.
func searchLine(re *pyre.Regexp, line string) (*pyre.Match, error) {
	if strings.HasSuffix(line, "\r\n") {
		line = body(line) + "\n"
	}
	return re.Search(line)
}

func matching(re *pyre.Regexp) lineTest {
	return func(line string) (bool, error) {
		m, err := searchLine(re, line)
		return m != nil, err
	}
}

// index returns the last line that passes the test, or the first, or -1.
func (l lines) index(test lineTest, first bool) (int, error) {
	order := slices.Backward(l)
	if first {
		order = slices.All(l)
	}
	for i, line := range order {
		if ok, err := test(line); ok || err != nil {
			return i, err
		}
	}
	return -1, nil
}

// An anchor is where new lines go: after or before a pattern's match, and otherwise at the end.
type anchor struct {
	re           *pyre.Regexp
	after, atTop bool
}

func anchorOf(after, before string) (a anchor, err error) {
	switch {
	case after != "" && before != "":
		return a, errors.New("parameters are mutually exclusive: insertbefore|insertafter")
	case after == "BOF" || before == "BOF":
		a.atTop = true
	case before != "":
		a.re, err = compileOption("insertbefore", before, 0)
	case after != "" && after != "EOF":
		a.after = true
		a.re, err = compileOption("insertafter", after, 0)
	}
	return a, err
}

// in returns the line before which to insert.
func (a anchor) in(l lines, first bool) (int, error) {
	if a.atTop {
		return 0, nil
	}
	if a.re == nil {
		return len(l), nil
	}
	i, err := l.index(matching(a.re), first)
	switch {
	case i < 0:
		return len(l), err
	case a.after:
		i++
	}
	return i, err
}

func compileOption(option, pattern string, flags pyre.Flags) (*pyre.Regexp, error) {
	re, err := pyre.Compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	return re, nil
}
