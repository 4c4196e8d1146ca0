package builtin

import (
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// unsupported refuses an option, so that a playbook can fall back on the module.
func unsupported(p action.ActionPlugin, name, reason string) error {
	return option.Refuse(p.Info().Name, name, reason)
}

// notInCheckMode is the outcome of an action that cannot predict its work. The
// executor skips such a task, but another action may call its Run.
func notInCheckMode(p action.ActionPlugin) result.Outcome {
	return result.Outcome{Skipped: true, Msg: p.Info().Name + " does not support check mode"}
}

// An action embeds a record to tell an option that was given empty from one that was not given.
type record = decode.Record

// given returns the value of a text option, or nil if it is empty and was not given so.
func given(r record, option, text string) *string {
	if text == "" && !decode.Recorded(r, option) {
		return nil
	}
	return &text
}

func checkEncoding(a action.ActionPlugin, encoding string) error {
	if !slices.Contains([]string{"", "utf-8", "utf8"}, strings.ToLower(encoding)) {
		return unsupported(a, "encoding", "text is taken as UTF-8, and other bytes are kept as they are")
	}
	return nil
}

// dataWithout returns a result struct's members, less those named in the lists.
func dataWithout(res any, without ...string) *value.Dict {
	data := value.Of(res).(*value.Dict)
	for key := range strings.FieldsSeq(strings.Join(without, " ")) {
		data.Delete(key)
	}
	return data
}
