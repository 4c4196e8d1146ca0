// Package typed converts between an action's result type and the results that the
// engine passes around.
package typed

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// loneKey is the member under which data that is no dictionary is registered.
const loneKey = "result"

// verdictKeys say how a task ended, so an action's data cannot supply them.
var verdictKeys = [...]string{"skipped", "unreachable", "failed", "failed_when_result"}

// Members returns an outcome's data as the members of a result.
func Members(data any) map[string]any {
	members := map[string]any{}
	switch v := value.Of(data).(type) {
	case nil:
	case value.Mapping:
		members = value.Map(v)
	default:
		members[loneKey] = v
	}
	for _, key := range verdictKeys {
		delete(members, key)
	}
	return members
}

// AddLines gives each stream in members its list of lines, unless it is more than longest bytes.
func AddLines(members map[string]any, longest int) {
	for _, stream := range [...]string{"stdout", "stderr"} {
		text, ok := members[stream].(string)
		if !ok || len(text) > longest {
			continue
		}
		if key := stream + "_lines"; members[key] == nil {
			members[key] = value.Lines(text)
		}
	}
}

// Status returns how an action ended that has returned out and err.
func Status(out result.Outcome, err error) result.Status {
	switch {
	case errors.Is(err, connection.ErrUnreachable):
		return result.Unreachable
	case err != nil || out.Failed:
		return result.Failed
	case out.Skipped:
		return result.Skipped
	case out.Changed:
		return result.Changed
	}
	return result.OK
}

// Outcome returns the outcome of an action whose function has returned r.
func Outcome[R any](r R) result.Outcome {
	if out, ok := any(r).(result.Outcome); ok {
		return out
	}
	v := reflect.ValueOf(r)
	return result.Outcome{Data: r, Changed: isSet(flag(v, "Changed")), Skipped: isSet(flag(v, "Skipped"))}
}

// Result returns a report as an R. own is the Data of the action's outcome. If that is
// an R already it is handed on, since plain data cannot hold all that a Go value can.
// A builtin's is not: it may hold the engine's own dictionaries, and share them with variables.
//
// A report that is not a success gives as much of an R as it has, and no error.
func Result[R any](report result.Report, own any) (R, error) {
	var r R
	if out, ok := any(&r).(*result.Outcome); ok {
		*out = outcomeOf(report)
		return r, nil
	}
	var err error
	if same, ok := own.(R); ok && !isBuiltin(reflect.TypeFor[R]()) {
		r = same
	} else {
		report.Data = filled(report.Data, own)
		r, err = decoded[R](report, own != nil && hasOwnMembers(report.Data))
	}
	setVerdict(reflect.ValueOf(&r).Elem(), report)
	return r, err
}

func outcomeOf(report result.Report) result.Outcome {
	return result.Outcome{
		Changed: report.Changed,
		Failed:  !succeeded(report) && report.Status != result.Skipped,
		Skipped: report.Status == result.Skipped,
		Msg:     report.Msg,
		Data:    value.Plain(value.Of(report.Data)),
		Via:     report.Via,
	}
}

func succeeded(report result.Report) bool {
	return report.Status == result.OK || report.Status == result.Changed
}

// hasOwnMembers reports whether data has more than any task's result may have.
func hasOwnMembers(data map[string]any) bool {
	for key := range data {
		if key != "changed" && key != "msg" && key != "attempts" && !slices.Contains(verdictKeys[:], key) {
			return true
		}
	}
	return false
}

// decoded makes an R of a report's data. hasData says that the action gave some.
func decoded[R any](report result.Report, hasData bool) (R, error) {
	t := reflect.TypeFor[R]()
	if succeeded(report) && mustBeWhole(t, report, hasData) {
		return decode.Result[R](ownPart(t, report.Data))
	}
	// Without this member, the data is not checked for being a whole result.
	data := maps.Clone(report.Data)
	delete(data, "changed")
	partial, err := decode.As[R](ownPart(t, data))
	if !succeeded(report) || !hasData {
		// A failure, a skip or an action that gave nothing explains what is wrong with it.
		return partial, nil
	}
	return partial, err
}

// mustBeWhole reports whether a success is an error if its data lacks the members of a t.
func mustBeWhole(t reflect.Type, report result.Report, hasData bool) bool {
	if t.Kind() == reflect.Struct && slices.ContainsFunc(decode.Fields(t), func(f decode.Field) bool { return f.Required }) {
		// A command that never ran has no exit status of 0, though FailedWhen has forgiven that.
		_, judged := report.Data["failed_when_result"]
		return hasData || judged && report.Msg != ""
	}
	// A builtin that had nothing to do may report none of its usual members, as uri does with creates.
	return hasData && !isBuiltin(t)
}

func isBuiltin(t reflect.Type) bool { return decode.NameIn(t, "action/builtin") != "" }

// ownPart returns what a t is made from.
func ownPart(t reflect.Type, data map[string]any) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t.Kind() {
	case reflect.Struct:
		return value.Of(data)
	case reflect.Map:
		own := maps.Clone(data)
		delete(own, "changed")
		for _, key := range verdictKeys {
			delete(own, key)
		}
		return value.Of(own)
	}
	return data[loneKey]
}

// setVerdict sets those of the fields of [result.Verdict] that r has.
func setVerdict(r reflect.Value, report result.Report) {
	if r.Kind() == reflect.Pointer && !r.IsNil() && r.Elem().Kind() == reflect.Struct {
		// The action may hand the same pointer to every host.
		own := reflect.New(r.Type().Elem())
		own.Elem().Set(r.Elem())
		r.Set(own)
	}
	if changed := flag(r, "Changed"); changed.CanSet() {
		changed.SetBool(report.Changed)
	}
	if skipped := flag(r, "Skipped"); skipped.CanSet() {
		skipped.SetBool(report.Status == result.Skipped)
	}
}

// flag returns the boolean field of a struct that has one of that name, or the zero Value.
func flag(v reflect.Value, name string) reflect.Value {
	v = reflect.Indirect(v)
	if v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	field, ok := v.Type().FieldByName(name)
	if !ok || field.Type.Kind() != reflect.Bool {
		return reflect.Value{}
	}
	found, _ := v.FieldByIndexErr(field.Index) // It is zero behind an embedded pointer that is nil.
	return found
}

func isSet(flag reflect.Value) bool { return flag.IsValid() && flag.Bool() }

// NotInCheckMode returns the outcome of an action that cannot predict, in check mode.
func NotInCheckMode(action string) result.Outcome {
	return result.Outcome{Skipped: true, Msg: "check mode is not supported by the " + action + " action"}
}

// Predicted returns an outcome of check mode, in which a skip that is not explained is work that could not be predicted.
func Predicted(out result.Outcome) result.Outcome {
	if out.Skipped && out.Prediction == nil {
		out.Prediction = &result.Prediction{Unknown: true}
	}
	return out
}
