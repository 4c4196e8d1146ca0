package textedit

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

// A Line is the edit of builtin.LineInFile, and has its options.
type Line struct {
	// These are nil if they were not given.
	Text, Regexp, SearchString *string
	State                      option.State
	FirstMatch                 bool
	Backrefs                   bool
	InsertAfter                string
	InsertBefore               string
}

// Apply makes the edit.
func (l Line) Apply(ctx context.Context, req *action.Request, file File) (result.Outcome, error) {
	job := lineJob{Line: l}
	if l.Text != nil {
		job.text = strings.TrimSuffix(*l.Text, "\n")
	}
	e := edit{File: file, apply: job.place, noun: "Destination"}
	if l.State == option.Absent {
		e.apply = job.remove
		e.ifMissing = "file not present"
	}
	if err := job.prepare(); err != nil {
		return result.Outcome{}, err
	}
	out, err := e.run(ctx, req)
	if data, _ := out.Data.(map[string]any); err == nil {
		backup, _ := data["backup_file"].(string)
		data["backup"] = backup
		if l.State == option.Absent {
			data["found"] = job.removed
		}
	}
	return out, err
}

type lineJob struct {
	Line
	text string
	re   *pyre.Regexp
	// search is nil if there is only the text to go by.
	search  lineTest
	anchor  anchor
	removed int
}

func (j *lineJob) prepare() (err error) {
	hasLine := j.Text != nil
	hasRegexp := j.Regexp != nil
	hasSearch := j.SearchString != nil
	switch {
	case hasSearch && (hasRegexp || j.Backrefs):
		return errors.New("parameters are mutually exclusive: search_string and regexp|backrefs")
	case j.State == option.Absent && !hasLine && !hasRegexp && !hasSearch:
		return errors.New("one of line, search_string, or regexp is required with state=absent")
	case j.State != option.Absent && j.Backrefs && !hasRegexp:
		return errors.New("regexp is required with backrefs=true")
	case j.State != option.Absent && !hasLine:
		return errors.New("line is required with state=present")
	case hasSearch:
		j.search = func(line string) (bool, error) { return strings.Contains(line, *j.SearchString), nil }
	case hasRegexp:
		if j.re, err = option.Compile("regexp", *j.Regexp, 0); err != nil {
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
		edited = slices.Replace(l, i, i+1, terminated(replacement, ending)...).String()
		if edited != text {
			msg = "line replaced"
		}
		return edited, msg, nil
	case j.Backrefs, strings.Contains("\n"+text, "\n"+terminated(j.text, l.ending()).String()):
		// The second case is a Text of several lines, all there already.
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
