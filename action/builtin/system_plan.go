package builtin

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// A sysPlan is the commands that bring an account or a service to its wanted
// state. They run in one round trip, and stop at the first that fails.
type sysPlan struct {
	script, input string
	before, after string
	changed       bool
	warnings      []string
}

// run adds a program, which gets the task's environment.
func (p *sysPlan) run(argv ...string) { p.shell("plain "+quote.Words(argv...), "") }

// call adds a call of one of the script's functions or basic tools.
func (p *sysPlan) call(argv ...string) { p.shell(quote.Words(argv...), "") }

// shell adds shell text. If it fails, the message starts with label.
func (p *sysPlan) shell(text, label string) {
	p.script += text + " || stop " + quote.Word(label) + "\n"
	p.changed = true
}

// feed adds shell text that reads secret lines from its input. They hold no line end.
func (p *sysPlan) feed(text string, lines ...string) {
	variables := ""
	for i, line := range lines {
		p.input += line + "\n"
		p.script += fmt.Sprintf("IFS= read -r _s%d || exit\n", i)
		variables += fmt.Sprintf("$_s%d\n", i)
	}
	// Where printf is no builtin, its arguments would show. A here-document's text never does.
	p.script += "{ " + text + "; } <<END || stop\n" + variables + "END\n"
	p.changed = true
}

// note describes a change for diff mode.
func (p *sysPlan) note(what string, before, after any) {
	p.before += fmt.Sprintf("%s: %v\n", what, before)
	p.after += fmt.Sprintf("%s: %v\n", what, after)
}

func (p *sysPlan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// apply runs the plan between two other scripts, and empties it.
func (p *sysPlan) apply(ctx context.Context, req *action.Request, prelude, observe string) (probe.Answers, error) {
	script, input := p.script, p.input
	p.script, p.input = "", ""
	said, err := probe.RunWithInput(ctx, req.Conn, input, prelude+"say stdout\n"+script+observe)
	if err == nil && said.Has("stopped") {
		rc, _ := strconv.Atoi(said.Text("status"))
		err = &sysFailure{rc, said["stopped"] + cmp.Or(said["stderr"], said["stdout"], "exit status "+said.Text("status"))}
	}
	return said, err
}

// outcome reports the plan as made for the named thing.
func (p *sysPlan) outcome(name string, data any) result.Outcome {
	out := result.Outcome{Changed: p.changed, Data: data, Warnings: p.warnings}
	if p.changed && p.after != "" {
		out.Diffs = []result.Diff{{BeforeName: name, AfterName: name, Before: p.before, After: p.after}}
	}
	return out
}

// A sysFailure is a command of a plan that failed.
type sysFailure struct {
	rc      int
	message string
}

func (f *sysFailure) Error() string { return f.message }

// sysData returns a result struct's members, less those named in the lists.
func sysData(res any, without ...string) *value.Dict {
	data := value.Of(res).(*value.Dict)
	for key := range strings.FieldsSeq(strings.Join(without, " ")) {
		data.Delete(key)
	}
	return data
}

// sysFlags collects a command's options.
type sysFlags []string

// when adds words if the condition holds.
func (f *sysFlags) when(condition bool, words ...string) {
	if condition {
		*f = append(*f, words...)
	}
}

// text adds a flag with its value, unless that is empty.
func (f *sysFlags) text(flag, value string) { f.when(value != "", flag, value) }

// number adds a flag with prefix and n as its value, unless n is nil.
func (f *sysFlags) number(flag, prefix string, n *int) {
	if n != nil {
		f.text(flag, prefix+strconv.Itoa(*n))
	}
}

// sysHandOver runs another action, which has the given options or refuses them.
func sysHandOver(ctx context.Context, req *action.Request, backEnd action.ActionPlugin, args map[string]any) (result.Outcome, error) {
	bound, err := action.Bind(backEnd, req.Vars, args)
	if err != nil {
		return result.Outcome{}, err
	}
	if req.Check && !bound.Info().Check {
		return notInCheckMode(bound), nil
	}
	return bound.Run(ctx, req)
}

// sysBackEnd finds an action as the playbook would, or else among the built-in ones.
func sysBackEnd(req *action.Request, name string) (action.ActionPlugin, bool) {
	if req.Actions != nil {
		if found, ok := req.Actions(name); ok {
			return found, true
		}
	}
	found, ok := Actions()[name]
	return found, ok
}
