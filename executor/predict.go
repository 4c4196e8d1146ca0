package executor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// noteCall tells a dry run of the call that gave out and res. In check mode it also gives res its prediction.
// The two differ for a task that sets its own check mode.
func (w *work) noteCall(out result.Outcome, res *result.TaskResult) {
	check := w.task.Check == On
	called := w.scope.Task().Called
	if !check && called == nil {
		return
	}
	call := scope.Call{Target: w.target(), Built: w.bound.Built, Args: w.lastArgs(), Check: check, Changed: out.Changed, Data: res.Data}
	if called != nil {
		called(call)
	}
	if check {
		res.Prediction = w.predict(out, call)
	}
}

// predict returns the prediction of an outcome, with what only the task can tell. It is nil if there is nothing to tell.
func (w *work) predict(out result.Outcome, call scope.Call) *result.Prediction {
	var p result.Prediction
	given := typed.Predicted(out).Prediction
	if given != nil {
		p = result.Prediction{Unknown: given.Unknown, Commands: given.Commands, Question: given.Question}
	}
	if p.Unknown && !out.Changed {
		p.Notifies = slices.Clone(w.task.Notify)
	}
	runs := len(p.Commands) > 0
	if runs {
		w.predictUser(&p)
	}
	if runs || out.Changed || len(out.Diffs) > 0 {
		p.Settings = w.settings(call, runs)
		p.Local = (runs || w.conn.used.Load()) && w.isLocal()
	}
	if given == nil && len(p.Settings) == 0 && !p.Local {
		return nil
	}
	return &p
}

// lastArgs returns the arguments of the last call, as the interceptors have left them. It evaluates nothing.
func (w *work) lastArgs() map[string]any {
	plugin := w.last.action
	if plugin == nil { // An interceptor has answered for it.
		plugin = w.action
	}
	// These are names of variables, whatever they look like.
	if plugin.Info().Sets == action.SetsArgs {
		return nil
	}
	args := map[string]any{}
	for name, arg := range decode.Given(plugin) {
		// A module gets an argument under the alias that the task has used.
		if field, ok := decode.FieldFor(w.bound.Built, name); ok {
			name = field.Name
		}
		args[name] = arg
	}
	return args
}

// settingArgs are the arguments that a reviewer must see, and that diffs may leave out.
var settingArgs = []string{"mode", "directory_mode", "owner", "group", "groups", "recurse", "uid", "gid", "shell", "home"}

// settings returns a prediction's Settings. runs reports that it has commands.
func (w *work) settings(call scope.Call, runs bool) map[string]string {
	settings := map[string]string{}
	for _, name := range settingArgs {
		switch arg := call.Arg(name).(type) {
		case int:
			format := "%d"
			if strings.HasSuffix(name, "mode") {
				format = "0%03o"
			}
			settings[name] = fmt.Sprintf(format, arg)
		case string, bool, []any:
			settings[name] = decode.Text(value.Of(arg))
		}
	}
	if env := cmp.Or(w.last.request, &w.request).Env; runs && len(env) > 0 {
		settings["environment"] = strings.Join(slices.Sorted(maps.Keys(env)), " ")
	}
	if len(settings) == 0 {
		return nil
	}
	return settings
}

func (w *work) isLocal() bool {
	target, _ := w.lastTarget() // One that could not be worked out has no Dialer.
	if _, enclosed := target.Dialer.(ability.Enclosure); enclosed {
		standIn := w.scope.Task().StandIn
		return standIn != nil && sameValue(target.Dialer, standIn())
	}
	dialer, ok := target.Dialer.(ability.LocalDialer)
	return ok && dialer.OnController()
}

// predictUser sets as whom p's commands would run.
func (w *work) predictUser(p *result.Prediction) {
	target, err := w.lastTarget()
	switch {
	case err != nil:
		p.Become = "an unknown user"
		w.warn(fmt.Sprintf("the real run could not start the command: %v", err))
	case target.Become != nil:
		p.Become = cmp.Or(target.Become.User, "root")
	case w.source.Project != nil:
		p.Login = w.source.Project.Router.Login(target.Dialer)
	}
}

// lastTarget returns the target of the last call, as the interceptors have left it.
func (w *work) lastTarget() (connection.Target, error) {
	w.findWay()
	if w.running.Way != nil {
		return w.running.Way.Target, w.way.err
	}
	return w.way.target, w.way.err
}
