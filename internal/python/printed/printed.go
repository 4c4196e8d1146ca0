// Package printed turns what programs on a target print into outcomes, by the
// conventions of Ansible's modules. Everything here is a host's word: it can
// give data and facts, but no other effect.
package printed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/internal/value/pytext"
	"github.com/drover/drover/result"
)

// Result reads the output of a module that ran. Its Data is a *value.Dict.
func Result(stdout, stderr []byte, rc int) result.Outcome {
	object, junk := findObject(stdout)
	if object == nil {
		return result.Outcome{
			Failed: true,
			Msg:    "Module result deserialization failed: no JSON object in its output. See module_stdout and module_stderr.",
			Data:   value.NewDict("module_stdout", string(stdout), "module_stderr", string(stderr), "rc", rc),
		}
	}
	out := Outcome(object)
	if len(junk) > 0 {
		out.Warnings = append(out.Warnings, "Module invocation had junk after the JSON data: "+Excerpt(junk))
	}
	return out
}

// findObject returns the first JSON object that starts a line, and what follows it.
func findObject(output []byte) (*value.Dict, []byte) {
	const maxTries = 100 // each try may read the rest of the output
	for tries := 0; len(output) > 0 && tries < maxTries; _, output, _ = bytes.Cut(output, []byte("\n")) {
		if output = bytes.TrimLeft(output, " \t\r\n"); !bytes.HasPrefix(output, []byte("{")) {
			continue
		}
		tries++
		var raw json.RawMessage
		if json.NewDecoder(bytes.NewReader(output)).Decode(&raw) != nil {
			raw = output // Python also writes NaN and Infinity
		}
		if object, err := parse(raw); err == nil {
			return object, bytes.TrimSpace(output[len(raw):])
		}
	}
	return nil, nil
}

func parse(raw []byte) (*value.Dict, error) {
	parsed, err := pytext.FromJSON(raw)
	object, _ := parsed.(*value.Dict)
	return object, err
}

// Outcome interprets a module's result, which it takes over. Its Data is a *value.Dict,
// which must go through [TakeSecrets] before it is registered or shown.
func Outcome(object *value.Dict) result.Outcome {
	member := func(key string) any { v, _ := object.Get(key); return v }
	out := result.Outcome{Changed: flag(member("changed")), Skipped: flag(member("skipped")), Data: object}
	if failed, ok := object.Get("failed"); ok {
		out.Failed = flag(failed)
	} else if rc := member("rc"); rc != nil {
		out.Failed = decode.Text(rc) != "0"
	}
	if facts, ok := member("ansible_facts").(*value.Dict); ok {
		out.Effects = []result.Effect{result.SetFacts{Facts: value.Map(facts)}}
	}
	out.Warnings = append(messages("", member("warnings")), messages("Deprecated: ", member("deprecations"))...)
	out.Diffs = diffs(member("diff"))
	flatten(object)
	if results, ok := object.Get("results"); ok && !isList(results) {
		object.Delete("results") // a loop's result has that key
		object.Set("ansible_module_results", results)
		out.Warnings = append(out.Warnings, "Found internal 'results' key in module return, renamed to 'ansible_module_results'.")
	}
	for _, key := range object.Keys() {
		if name, _ := key.(string); name == "invocation" || strings.HasPrefix(name, "_ansible_") && name != secretsKey {
			object.Delete(key)
		}
	}
	return out
}

// flatten replaces the objects that newer module_utils wrap their messages in with what a task registers.
func flatten(object *value.Dict) {
	if v, _ := object.Get("warnings"); v != nil {
		object.Set("warnings", value.Of(messages("", v)))
	}
	if v, _ := object.Get("exception"); v != nil {
		object.Set("exception", strings.Join(messages("", v), "\n"))
	}
	v, _ := object.Get("deprecations")
	for _, entry := range decode.Items(v) {
		d, _ := entry.(*value.Dict)
		if event, ok := d.Get("event"); ok {
			d.Set("msg", strings.Join(messages("", event), "\n"))
			d.Delete("event")
			d.Delete("__ansible_type")
		}
		by, _ := d.Get("deprecator")
		if by, ok := by.(*value.Dict); ok {
			by.Delete("__ansible_type")
			name, _ := by.Get("resolved_name")
			d.Set("collection_name", name)
		}
	}
}

func isList(v any) bool { _, ok := v.([]any); return ok }

func flag(v any) bool {
	if b, err := decode.Bool(v); err == nil {
		return b
	}
	return jinja.Truthy(v)
}

func messages(prefix string, v any) []string {
	var list []string
	for _, entry := range decode.Items(v) {
		for _, key := range []string{"event", "msg"} {
			if d, ok := entry.(*value.Dict); ok {
				if inner, ok := d.Get(key); ok {
					entry = inner
				}
			}
		}
		list = append(list, prefix+decode.Text(entry))
	}
	return list
}

func diffs(v any) []result.Diff {
	var list []result.Diff
	for _, entry := range decode.Items(v) {
		d, _ := entry.(*value.Dict)
		text := func(key string) string {
			switch v, _ := d.Get(key); v := v.(type) {
			case nil:
				return ""
			case *value.Dict:
				return jinja.ToJSON(v, 4, true) + "\n"
			default:
				return decode.Text(v)
			}
		}
		diff := result.Diff{
			BeforeName: text("before_header"), AfterName: text("after_header"),
			Before: text("before"), After: text("after"), Note: text("prepared"),
		}
		if diff.Before != diff.After || diff.Note != "" {
			list = append(list, diff)
		}
	}
	return list
}

// Excerpt quotes the start of a host's output, for a message.
func Excerpt(output []byte) string {
	const limit = 200
	if len(output) > limit {
		return fmt.Sprintf("%q...", output[:limit])
	}
	return strconv.Quote(string(output))
}
