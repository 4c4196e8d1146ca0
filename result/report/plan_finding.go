package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/drover/drover/result"
)

// verdict is what a plan says of a task or an item on a host. They are in the order of printing.
type verdict int8

const (
	unreached verdict = iota
	failing
	cancelled
	failingIgnored
	failingRescued
	doneAlready
	wouldAsk
	wouldChange
	wouldRun
	unpredictable
	mayChange // this and the next three were decided from a result that the dry run lacks
	mayStart
	mayRun
	mayDiffer
	mayHandle // a handler that only such tasks would notify
	observed  // it ran for real, and changed nothing
	conditionFalse
	unchanged
	unremarkable // it is nothing that a plan tells of, whatever it was decided from
)

// finding is what a plan says of a task or an item on a host. Hosts with equal ones are listed together.
type finding struct {
	verdict   verdict
	index     int // of the item
	text      *planText
	dependsOn string // ready to print
}

func (f finding) wentWrong() bool { return f.verdict <= failingRescued }

func wentWrong(s result.Status) bool {
	return s == result.Failed || s == result.Unreachable || s == result.Cancelled
}

// ending is the result of a task or of an item.
type ending struct {
	result.Origin
	result.Report
	item  bool
	label string
}

func (e ending) prediction() result.Prediction {
	if e.Prediction != nil {
		return *e.Prediction
	}
	// An older log, or an executor of the program's own, does not say why it skipped.
	explained := e.Data["skip_reason"] != nil || e.Data["skipped_reason"] != nil || e.Task.NoLog
	return result.Prediction{Unknown: e.Status == result.Skipped && e.Task.Check && !explained}
}

func (t *openTask) addDiff(d result.Diff) {
	_, hunks, _ := strings.Cut(udiff.Unified("", "", d.Before, d.After), "\n@@")
	if hunks == "" && d.Note == "" {
		return
	}
	name := cmp.Or(d.AfterName, d.BeforeName)
	switch {
	case d.BeforeName == "" && name != "" && d.Before == "":
		name += " (new)"
	case d.BeforeName != "" && d.BeforeName != name:
		name = d.BeforeName + " -> " + name
	}
	t.diffs += styled(subjectLine, line(name)) + styled(noteLine, d.Note)
	t.unshown = t.unshown || name != "" && hunks == ""
	if hunks != "" {
		t.diffs += styled(diffLine, "@@"+hunks)
		t.differs = true
	}
}

// find returns the finding for what has just ended, and makes t ready for another item.
func (r *planRun) find(t *openTask, e ending) finding {
	v := t.judge(e)
	var body string
	switch {
	case e.Task.NoLog:
		body = styled(asideLine, "(hidden by no_log, and may differ between hosts)")
	case v >= observed && kindOf(e.Task) == result.ControlTask:
		body = styled(proseLine, "It steers the play, so the real run may have other tasks than these.")
	case v == conditionFalse && kindOf(e.Task) == result.IncludeTask:
		body = styled(proseLine, "The tasks that it would include are not listed.") + mayNotify(e.prediction())
	case v >= observed:
		body = mayNotify(e.prediction())
	default:
		body = t.describe(e, v)
	}
	if e.Task.Replayed {
		r.replayed = true
		if v < observed {
			body += styled(asideLine, "(replayed from the journal)")
		}
	}
	*t = openTask{key: t.key, items: t.items}
	return finding{verdict: v, text: r.texts.keep(e.Host, line(strings.TrimSpace(e.Task.Name)), body)}
}

func (t *openTask) judge(e ending) verdict {
	p := e.prediction()
	kind := kindOf(e.Task)
	// ChangedWhen can deny a change that a diff shows.
	changed := e.Changed && !t.stepChanged || t.differs
	switch {
	case e.Status == result.Unreachable:
		return unreached
	case e.Status == result.Failed:
		return failing
	case e.Status == result.Cancelled:
		return cancelled
	case changed && !e.Task.Check:
		return doneAlready
	case changed && (t.differs || !p.Unknown || len(p.Commands) == 0):
		return wouldChange
	case len(p.Commands) > 0:
		return wouldRun
	case p.Question != "":
		return wouldAsk
	case p.Unknown:
		return unpredictable
	case kind == result.MessageTask || t.hasSteps:
		return unremarkable
	case e.Status == result.Skipped:
		return conditionFalse
	case kind == result.IncludeTask:
		return unremarkable
	case !e.Task.Check && kind != result.ControlTask:
		return observed
	}
	return unchanged
}

// describe returns the styled lines that go under a verdict.
func (t *openTask) describe(e ending, v verdict) string {
	p := e.prediction()
	var b strings.Builder
	if e.item {
		b.WriteString(styled(subjectLine, "item: "+line(e.label)))
	}
	if e.Delegate != "" && len(p.Commands) == 0 {
		b.WriteString(styled(asideLine, "delegated to "+line(e.Delegate)))
	}
	b.WriteString(styled(proseLine, p.Question))
	for _, cmd := range p.Commands {
		b.WriteString(styled(commandLine, commandText(cmd)))
		b.WriteString(styled(asideLine, circumstances(cmd, p, e.Delegate)))
	}
	b.WriteString(t.diffs)
	if v == wouldChange && len(p.Commands) == 0 && !t.differs {
		b.WriteString(t.undiffed(e))
	}
	b.WriteString(linkTarget(e))
	b.WriteString(settings(p, e.Delegate))
	if len(p.Commands) == 0 && p.Question == "" && t.diffs == "" || wentWrong(e.Status) {
		b.WriteString(styled(noteLine, e.Msg))
	}
	if stderr, ok := e.Data["stderr"].(string); ok && v == failing {
		b.WriteString(styled(noteLine, stderr))
	}
	if v == failing && e.Task.Position != "" {
		b.WriteString(styled(asideLine, "at "+line(e.Task.Position)))
	}
	switch {
	case wentWrong(e.Status) && e.Changed && !e.Task.Check:
		b.WriteString(styled(proseLine, "It ran for real, and may have changed something."))
	case p.Unknown && v != wouldRun && v != unpredictable:
		b.WriteString(styled(asideLine, "a part of its work could not be predicted"))
	}
	return b.String() + mayNotify(p)
}

// undiffed returns what stands for a change that has no diff.
func (t *openTask) undiffed(e ending) string {
	var text string
	for _, key := range []string{"dest", "path"} {
		if file, ok := e.Data[key].(string); ok && !strings.Contains(t.diffs, line(file)) {
			text = styled(subjectLine, line(file))
		}
	}
	sum, summed := e.Data["checksum"].(string)
	switch {
	case t.unshown && summed:
		// Content that is binary or too long has only a note, which is the same whatever it is.
		text += styled(asideLine, "new content has the SHA-1 "+line(sum))
	case t.diffs == "":
		text += styled(asideLine, "(no diff; the change may differ between hosts)")
	}
	return text
}

// linkTarget says where a link would lead, which the diff of a new one does not.
func linkTarget(e ending) string {
	target, ok := e.Data["src"].(string)
	if !ok || shortAction(e.Task) != "file" {
		return ""
	}
	return styled(noteLine, "a link to "+line(target))
}

// shortAction returns the name of a task's action without that of its collection.
func shortAction(task result.TaskInfo) string {
	return task.Action[strings.LastIndex(task.Action, ".")+1:]
}

// settings says what a diff or a command leaves out. Hosts that differ in it are then listed apart.
func settings(p result.Prediction, delegate string) string {
	var parts []string
	if p.Local && delegate != "localhost" {
		parts = append(parts, "on the controller, by a local connection")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Settings)) {
		text := "with " + name + " " + p.Settings[name]
		if name == "environment" {
			text += " (values not shown)"
		}
		parts = append(parts, text)
	}
	return styled(noteLine, line(strings.Join(parts, ", ")))
}

func mayNotify(p result.Prediction) string {
	if len(p.Notifies) == 0 {
		return ""
	}
	return styled(asideLine, "may notify "+quoted(p.Notifies))
}

func commandText(cmd result.Command) string {
	words := []string{cmd.Line}
	for _, arg := range cmd.Args {
		if arg == "" || strings.Trim(arg, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./") != "" {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// circumstances says as whom, where and how a command would run.
func circumstances(cmd result.Command, p result.Prediction, delegate string) string {
	parts := []string{"as " + cmp.Or(p.Become, "the login user")}
	if p.Become == "" && p.Login != "" {
		parts[0] = "as " + p.Login + " (the login)"
	}
	if delegate != "" {
		parts = append(parts, "delegated to "+delegate)
	}
	if cmd.Dir != "" {
		parts = append(parts, "in "+cmd.Dir)
	}
	if cmd.Interpreter != "" && cmd.Interpreter != "/bin/sh" {
		parts = append(parts, "by "+cmd.Interpreter)
	}
	if cmd.Stdin {
		parts = append(parts, "with input that is not shown")
	}
	return line(strings.Join(parts, ", "))
}

func quoted(names []string) string { return line(`"` + strings.Join(names, `", "`) + `"`) }

// dependence says in words what a result rests on.
func dependence(names []string) string {
	const checkMode = "ansible_check_mode"
	tasks := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == checkMode })
	var parts []string
	if len(tasks) < len(names) {
		parts = append(parts, checkMode+", which is false in the real run")
	}
	if len(tasks) > 0 {
		parts = append(parts, quoted(tasks)+", which the dry run left out")
	}
	return "depends on " + strings.Join(parts, ", and on ")
}

// doubted has the verdicts that change when they rest on a result which the dry run lacks.
var doubted = map[verdict]verdict{wouldChange: mayChange, wouldRun: mayStart, conditionFalse: mayRun, unchanged: mayDiffer}

// settled returns the findings of a task that a plan shows, with what only its result tells.
func settled(found []finding, e *result.TaskResult) []finding {
	var dependsOn string
	if e.Prediction != nil && len(e.Prediction.DependsOn) > 0 {
		dependsOn = withoutHost(dependence(e.Prediction.DependsOn), e.Host)
	}
	for i := range found {
		f := &found[i]
		f.dependsOn = dependsOn
		instead, changes := doubted[f.verdict]
		switch {
		case changes && dependsOn != "":
			f.verdict = instead
			if instead >= mayRun {
				f.index = 0 // These do not name their items.
			}
		case f.verdict == failing && e.Status == result.Unreachable:
			f.verdict = unreached // An item's own status cannot say so.
		case f.verdict == failing && e.Ignored:
			f.verdict = failingIgnored
		case f.verdict == failing && e.Rescued && e.Task.Parent == 0:
			f.verdict = failingRescued
		case f.verdict >= observed:
			f.index = 0
			f.dependsOn = ""
		}
	}
	return slices.DeleteFunc(found, func(f finding) bool {
		// A loop of which only some items are skipped is not a task that does not run.
		return f.verdict >= unchanged || f.verdict == conditionFalse && e.Status != result.Skipped
	})
}
