package finder

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/python/invoke"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// This file converts between drover's results and those of action plugins.

// steeringKeys are those by which an action plugin changes the run. A module's result must not bring one.
var steeringKeys = []string{"add_host", "add_group", "parent_groups", "ansible_stats"}

// pluginOutcome interprets what an action plugin has returned for a task that names it so.
func pluginOutcome(name string, returned *value.Dict) result.Outcome {
	returned = returned.Clone()
	show := jinja.Truthy(member(returned, "_ansible_verbose_always"))
	out := printed.Outcome(returned)
	out.Show = show
	out.Via = invoke.Via
	if facts := dict(returned, "ansible_facts"); facts != nil && (name == "set_fact" || name == "include_vars") {
		out.Effects = []result.Effect{result.SetVars{Vars: value.Map(facts), Weak: name == "include_vars"}}
	}
	if stats := dict(returned, "ansible_stats"); stats != nil {
		aggregate := member(stats, "aggregate")
		out.Effects = append(out.Effects, result.SetStats{
			Stats:     value.Map(dict(stats, "data")),
			PerHost:   jinja.Truthy(member(stats, "per_host")),
			Aggregate: aggregate == nil || jinja.Truthy(aggregate),
		})
	}
	return out
}

// editInventory adds the host or the group that a plugin's result asks for to the outcome of its task.
func editInventory(ctx context.Context, req *action.Request, returned *value.Dict) error {
	if add := dict(returned, "add_host"); add != nil {
		groups := decode.Texts(decode.Items(member(add, "groups")))
		host := builtin.AddHost{Name: decode.Text(member(add, "host_name")), Groups: groups, Vars: value.Map(dict(add, "host_vars"))}
		if _, err := action.Call(ctx, req, host); err != nil {
			return err
		}
	}
	if group := member(returned, "add_group"); group != nil {
		parents := decode.Texts(decode.Items(member(returned, "parent_groups")))
		_, err := action.Call(ctx, req, builtin.GroupBy{Key: decode.Text(group), Parents: parents})
		return err
	}
	return nil
}

func member(d *value.Dict, key string) any {
	v, _ := d.Get(key)
	return v
}

func dict(d *value.Dict, key string) *value.Dict {
	v, _ := member(d, key).(*value.Dict)
	return v
}

// resultForPlugin returns the result of something that an action plugin has run.
func resultForPlugin(res *result.TaskResult, diffs []result.Diff, ofModule bool) *value.Dict {
	data := value.Of(res.Data).(*value.Dict).Clone()
	data.Delete("warnings") // They have been published.
	if res.Status != result.Failed {
		data.Delete("failed") // Plugins ask whether the key is there.
	}
	if res.Show {
		data.Set("_ansible_verbose_always", true)
	}
	if ofModule {
		for _, key := range steeringKeys {
			data.Delete(key)
		}
	}
	if len(diffs) == 0 || member(data, "diff") != nil {
		return data
	}
	var list []any
	for _, d := range diffs {
		entry := value.NewDict("before_header", d.BeforeName, "after_header", d.AfterName, "before", d.Before, "after", d.After)
		if d.Note != "" {
			entry.Set("prepared", d.Note)
		}
		list = append(list, entry)
	}
	data.Set("diff", list)
	if len(list) == 1 {
		data.Set("diff", list[0])
	}
	return data
}
