package engine

import (
	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/replay"
)

// define returns a task's definition: the keywords that say what it does and leaves behind, as they were written.
// Those that only say how it gets there are left out, such as timeout and remote_user, so that they can be mended for a whole play.
// Journals store digests of this, so a keyword's name and form must stay as they are.
func (r *run) define(title string, task *executor.Task, source *authored.Task) *replay.Definition {
	// both returns a keyword's field together with its templates, or nil if it has neither.
	both := func(field any, keywords ...authored.Keyword) map[string]any {
		all := map[string]any{"": field}
		for _, k := range keywords {
			all[string(k)] = source.Keywords[k]
		}
		return replay.NotEmpty(all)
	}
	keywords := map[string]any{
		"name":         task.Name,
		"when":         condition(task.When),
		"loop":         both(task.Loop, authored.LoopVar, authored.IndexVar, authored.Extended),
		"register":     task.Register,
		"notify":       both(task.Notify, authored.Notify),
		"changed_when": condition(task.ChangedWhen),
		"failed_when":  condition(task.FailedWhen),
		"retries":      both(task.Retry, authored.Retries),
		"async":        both(task.Async, authored.Async, authored.Poll),
		"environment":  replay.NotEmpty(map[string]any{"own": task.Env, "layers": source.Environment}),
		"become":       both(becomes(task), authored.Become, authored.BecomeUser),
		"delegate_to":  task.DelegateTo,
		"run_once":     both(task.RunOnce, authored.RunOnce),
		"check_mode":   both(task.Check == executor.On, authored.CheckMode),
	}
	// An include is loaded again in each run, and its variables may be those that need mending.
	if task.Action == nil {
		keywords["action"] = "include"
		return r.journal.Define(title, keywords)
	}
	arguments := map[string]any{"fields": replay.Arguments(task.Action), "args": task.Args}
	if source.Call != nil {
		arguments["unsettled"] = source.Call.Unsettled()
	}
	keywords["action"] = infoOf(task.Action).Name
	keywords["arguments"] = replay.NotEmpty(arguments)
	keywords["vars"] = task.Vars
	return r.journal.Define(title, keywords)
}

// condition returns c in a form that is empty only if there is none, and not if it is false.
func condition(c action.Condition) action.All {
	if c == nil {
		return nil
	}
	return action.All{c}
}

// becomes returns the user that a task's Become names, or "" for the login.
func becomes(task *executor.Task) string {
	switch {
	case task.Become == nil:
		return ""
	case task.Become.User == "":
		return "root"
	}
	return task.Become.User
}
