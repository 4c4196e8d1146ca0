package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/result"
)

// LineInFile makes sure that a line is in a file, or is not. Other lines keep
// their bytes, and a new one ends as the file's first does. Patterns are
// Python's. The options that it shares with [Copy] mean the same, and its result
// is an [EditResult].
type LineInFile struct {
	Path string `arg:"path,required,alias=dest|destfile|name"`
	// Line is the text. A last newline is dropped, so "\n" is an empty line.
	Line string `arg:"line,alias=value"`
	// State is Present, the default, or Absent, which removes every match.
	State State `arg:"state,choices=present|absent"`
	// Regexp or SearchString finds the line to replace: the last match, or with FirstMatch the first.
	Regexp       string `arg:"regexp,alias=regex"`
	SearchString string
	FirstMatch   bool `arg:"firstmatch"`
	// Backrefs fills Regexp's groups into Line, and adds nothing if there is no match.
	Backrefs bool
	// InsertAfter is a pattern or "EOF", the default. InsertBefore is a pattern or "BOF".
	InsertAfter  string `arg:"insertafter"`
	InsertBefore string `arg:"insertbefore"`
	// Create makes the file and its directories if need be.
	Create       bool
	Mode         Mode
	Owner, Group string
	Backup       bool
	Validate     string
	// Encoding is refused unless it is UTF-8.
	Encoding     string
	UnsafeWrites bool
	SELinuxLabel

	record
}

// Info implements [action.ActionPlugin].
func (LineInFile) Info() action.Info { return action.Info{Name: "lineinfile", Check: true} }

// Run implements [action.ActionPlugin].
func (l LineInFile) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := l.refuseIfNeeded(ctx, req, l); err != nil {
		return result.Outcome{}, err
	}
	job := lineJob{LineInFile: l, text: strings.TrimSuffix(l.Line, "\n")}
	e := edit{path: l.Path, create: l.Create, backup: l.Backup, apply: job.place, noun: "Destination"}
	if l.State == Absent {
		e.apply, e.ifMissing = job.remove, "file not present"
	}
	if err := e.check(l, l.Mode, l.Owner, l.Group, l.UnsafeWrites, l.Validate, l.Encoding); err != nil {
		return result.Outcome{}, err
	}
	if err := job.prepare(); err != nil {
		return result.Outcome{}, err
	}
	out, err := e.run(ctx, req)
	if data, _ := out.Data.(map[string]any); err == nil {
		backup, _ := data["backup_file"].(string)
		if data["backup"] = backup; l.State == Absent {
			data["found"] = job.removed
		}
	}
	return out, err
}

type lineJob struct {
	LineInFile
	text string
	re   *pyre.Regexp
	// search is nil if there is only the text to go by.
	search  lineTest
	anchor  anchor
	removed int
}

func (j *lineJob) prepare() (err error) {
	hasLine := given(j.record, "line", j.Line) != nil
	hasRegexp := given(j.record, "regexp", j.Regexp) != nil
	hasSearch := given(j.record, "search_string", j.SearchString) != nil
	switch {
	case hasSearch && (hasRegexp || j.Backrefs):
		return errors.New("parameters are mutually exclusive: search_string and regexp|backrefs")
	case j.State == Absent && !hasLine && !hasRegexp && !hasSearch:
		return errors.New("one of line, search_string, or regexp is required with state=absent")
	case j.State != Absent && j.Backrefs && !hasRegexp:
		return errors.New("regexp is required with backrefs=true")
	case j.State != Absent && !hasLine:
		return errors.New("line is required with state=present")
	case hasSearch:
		j.search = func(line string) (bool, error) { return strings.Contains(line, j.SearchString), nil }
	case hasRegexp:
		if j.re, err = option.Compile("regexp", j.Regexp, 0); err != nil {
			return err
		}
		j.search = matching(j.re)
	}
	j.anchor, err = anchorOf(j.InsertAfter, j.InsertBefore)
	return err
}

func (j *lineJob) remove(text string, _ bool) (edited, msg string, err error) {
	j.removed = 0 // An earlier attempt may have come to nothing.
	test := j.search
	if test == nil {
		test = equals(j.text)
	}
	var kept lines
	for line := range strings.Lines(text) {
		if hit, err := test(line); err != nil {
			return "", "", err
		} else if hit {
			j.removed++
		} else {
			kept = append(kept, line)
		}
	}
	if j.removed > 0 {
		msg = fmt.Sprintf("%d line(s) removed", j.removed)
	}
	return kept.String(), msg, nil
}

func (j *lineJob) place(text string, _ bool) (edited, msg string, err error) {
	l := linesOf(text)
	i, replacement, err := j.find(l)
	switch {
	case err != nil:
		return "", "", err
	case i >= 0:
		ending := l[i][len(body(l[i])):]
		if !strings.HasSuffix(ending, "\n") {
			ending = l.ending()
		}
		if edited = slices.Replace(l, i, i+1, terminated(replacement, ending)...).String(); edited != text {
			msg = "line replaced"
		}
		return edited, msg, nil
	case j.Backrefs, strings.Contains("\n"+text, "\n"+terminated(j.text, l.ending()).String()):
		// The second case is a Line of several lines, all there already.
		return text, "", nil
	}
	if i, err = j.anchor.in(l, j.FirstMatch); err != nil {
		return "", "", err
	}
	return l.insert(i, j.text).String(), "line added", nil
}

// find returns the line to replace, or -1, and the text for it.
func (j *lineJob) find(l lines) (i int, replacement string, err error) {
	i = -1
	if j.search != nil {
		i, err = l.index(j.search, j.FirstMatch)
	}
	if i < 0 {
		i, err = l.index(equals(j.text), false)
		return i, j.text, err
	}
	if err != nil || !j.Backrefs {
		return i, j.text, err
	}
	m, err := searchLine(j.re, l[i])
	if err == nil {
		replacement, err = m.Expand(j.text)
	}
	return i, strings.TrimSuffix(replacement, "\n"), err
}
