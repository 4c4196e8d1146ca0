package playbook

import (
	"slices"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/value"
)

var loopControlKeywords = strings.Fields("loop_var index_var label pause extended extended_allitems break_when parallel")

// commonLoopKeywords are suggested for a misspelt one.
var commonLoopKeywords = strings.Fields(`with_items with_dict with_fileglob with_first_found with_nested with_together
	with_sequence with_subelements`)

// readLoop reads loop or a with_ keyword, which it takes out of f.other.
func (l *leaf) readLoop(f *fields, t *executor.Task) error {
	if node := f.get("loop"); !node.IsNull() {
		t.Loop = &executor.Loop{Items: template{node.Value()}}
	}
	for _, pair := range f.other {
		if !isLoopKey(pair) {
			continue
		}
		name := strings.TrimPrefix(keyOf(pair), "with_")
		switch {
		case t.Loop != nil:
			return pair.Key.Errorf("duplicate loop in task: %s", name)
		case pair.Value.IsNull():
			return pair.Key.Errorf("you must specify a value when using %s", keyOf(pair))
		case !l.hasLookup(name) && !l.isLookup(name):
			return invalidKeyword(pair, "a Task", commonLoopKeywords)
		}
		t.Loop = &executor.Loop{Items: lookupLoop{l.session, name, pair.Value.Value()}}
	}
	f.other = slices.DeleteFunc(f.other, isLoopKey)
	return l.readLoopControl(f.get("loop_control"), t)
}

// isLookup reports whether name could be a lookup that is written in Python.
func (p *place) isLookup(name string) bool {
	// A survey reports an unknown name as missing, and goes on.
	return p.survey != nil || p.finder.MayBeLookup(name)
}

func (l *leaf) readLoopControl(node *yaml.Node, t *executor.Task) error {
	if node.IsNull() {
		return nil
	}
	f, err := onlyFields(node, "a LoopControl", loopControlKeywords)
	if err != nil || t.Loop == nil {
		return err
	}
	loop := t.Loop
	loop.BreakWhen = l.verdict(f.get("break_when"))
	if label := f.get("label"); !label.IsNull() && label.Value() != "" {
		loop.Label = template{label.Value()}
	}
	r := keywordReader{f, t, authored.Of(t.Source)}
	r.readLoopVariable(&loop.Var, authored.LoopVar)
	r.readLoopVariable(&loop.IndexVar, authored.IndexVar)
	literal(r, &loop.Extended, authored.Extended)
	literal(r, &loop.Parallel, authored.Parallel)
	literal(r, &loop.Pause, authored.Pause)
	loop.Pause = max(loop.Pause, 0)
	var allItems bool
	if literal(r, &allItems, authored.ExtendedAllItems) {
		loop.OmitAllItems = !allItems
	}
	return nil
}

// readLoopVariable leaves a name that no variable can have to the run, which fails only that task.
func (r keywordReader) readLoopVariable(field *string, k authored.Keyword) {
	if literal(r, field, k) && *field != "" && !value.ValidName(*field) {
		r.source.Keywords.Set(k, *field)
		*field = ""
	}
}

func isLoopKey(pair yaml.Pair) bool { return strings.HasPrefix(keyOf(pair), "with_") }
