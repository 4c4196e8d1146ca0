package playbook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/internal/template/jinja"
)

// survey collects needs as files are loaded. The loader calls it even when it is nil.
//
// It works in stages. Loading the playbooks comes first. Then it reads the files that
// are named for certain, and those that these name. Then it reads the guesses, which are
// the files that a templated name could mean; all that they lead to is a guess too, unless it
// has been met before. Only then are names judged, since any role may bring a module or a plugin.
type survey struct {
	*session
	uses map[needKey]map[jinja.Pos]bool
	seen map[any]bool // see first

	// guessing is set while the work in hand came from a guess.
	guessing         bool
	certain, guessed stage

	// skippedRole is the name, a template, of the first included role that could not be found and may bring plugins.
	skippedRole string

	lists   map[string]bool     // see isList
	plugins map[needKey]needKey // what has been found out for a kind and a name
	// origins has, for a role's or a playbook's folder, each place from which its tasks look for files.
	origins map[string][]origin
	below   map[string][]string // a folder of templates to the names of all its files
}

// stage is the work that waits for one kind of file.
type stage struct{ readings, verdicts []func(context.Context) }

type needKey struct {
	kind, name string
	support    Support
	reason     string
}

func newSurvey(s *session) *survey {
	return &survey{
		session: s,
		uses:    map[needKey]map[jinja.Pos]bool{},
		seen:    map[any]bool{},
		lists:   map[string]bool{},
		plugins: map[needKey]needKey{},
		origins: map[string][]origin{},
		below:   map[string][]string{},
	}
}

// first reports whether it is given key for the first time.
func (v *survey) first(key any) bool {
	known := v.seen[key]
	v.seen[key] = true
	return !known
}

func (v *survey) current() *stage {
	if v.guessing {
		return &v.guessed
	}
	return &v.certain
}

// readLater puts off work that may lead to more files.
func (v *survey) readLater(work func(context.Context)) {
	v.current().readings = append(v.current().readings, work)
}

// judgeLater puts off work until every file has been read.
func (v *survey) judgeLater(work func(context.Context)) {
	v.current().verdicts = append(v.current().verdicts, work)
}

// finish does all that follows the loading of the playbooks.
func (v *survey) finish(ctx context.Context) {
	for _, v.guessing = range []bool{false, true} {
		drain(ctx, &v.current().readings)
		v.noteVarsPlugins()
	}
	for _, v.guessing = range []bool{false, true} {
		drain(ctx, &v.current().verdicts)
	}
}

// drain does the work in a queue, which may grow meanwhile.
func drain(ctx context.Context, queue *[]func(context.Context)) {
	for len(*queue) > 0 && ctx.Err() == nil {
		next := (*queue)[0]
		(*queue)[0] = nil
		*queue = (*queue)[1:]
		next(ctx)
	}
}

func (v *survey) add(pos jinja.Pos, key needKey) {
	// What is missing for certain has been added by now.
	if v.guessing && key.support == Missing && v.uses[key] == nil {
		key.support = Unknown
		key.reason = "it is missing, but a run may never get to the file that needs it: " + key.reason
	}
	if v.uses[key] == nil {
		v.uses[key] = map[jinja.Pos]bool{}
	}
	v.uses[key][jinja.Pos{File: pos.File, Line: max(pos.Line, 1)}] = true
}

func (v *survey) needs() []Need {
	byLine := func(a, b jinja.Pos) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) }
	var needs []Need
	for key, places := range v.uses {
		need := Need{Kind: key.kind, Name: key.name, Support: key.support, Reason: key.reason}
		for _, pos := range slices.SortedFunc(maps.Keys(places), byLine) {
			need.Uses = append(need.Uses, fmt.Sprintf("%s:%d", pos.File, pos.Line))
		}
		needs = append(needs, need)
	}
	slices.SortFunc(needs, func(a, b Need) int {
		return cmp.Or(
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Support, b.Support),
			cmp.Compare(a.Reason, b.Reason),
		)
	})
	return needs
}
