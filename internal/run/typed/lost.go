package typed

import (
	"bytes"
	"encoding"
	"fmt"
	"reflect"
	"time"

	"github.com/drover/drover/result"
)

// Lost says what [Result] would lack if it had only the report's data, as it has in a resumed run.
// It returns "" if nothing would be lost.
func Lost[R any](report result.Report, own any) string {
	t := reflect.TypeFor[R]()
	if _, same := own.(R); !same || isBuiltin(t) {
		return ""
	}
	whole, _ := Result[R](report, own) // It is handed on.
	again, err := Result[R](report, WithUnregistered(report.Data, map[string]any{}))
	if err != nil {
		return fmt.Sprintf("its %s cannot be read back: %v", t, err)
	}
	if field, differs := firstLoss(reflect.ValueOf(&whole).Elem(), reflect.ValueOf(&again).Elem()); differs {
		return fmt.Sprintf("a journal cannot hold %s%s, which has to be exported, registered and plain data", t, field)
	}
	return ""
}

// firstLoss returns the path of the first field of whole that again does not have.
func firstLoss(whole, again reflect.Value) (field string, differs bool) {
	if whole.IsZero() {
		return "", false
	}
	if text, ok := textOf(whole); ok {
		other, _ := textOf(again)
		return "", !bytes.Equal(text, other)
	}
	switch whole.Kind() {
	case reflect.Interface:
		// Plain data comes back in its canonical types, and a struct would as a map.
		held := reflect.Indirect(whole.Elem())
		return "", again.IsNil() || held.Kind() == reflect.Struct && held.Type() != reflect.TypeFor[time.Time]()
	case reflect.Pointer:
		if again.IsNil() {
			return "", true
		}
		return firstLoss(whole.Elem(), again.Elem())
	case reflect.Struct:
		for i := range whole.NumField() {
			if inner, differs := firstLoss(whole.Field(i), again.Field(i)); differs {
				return "." + whole.Type().Field(i).Name + inner, true
			}
		}
		return "", false
	case reflect.Slice, reflect.Array, reflect.Map:
		return firstLossAmong(whole, again)
	case reflect.Func:
		return "", true
	}
	return "", !whole.Equal(again)
}

// firstLossAmong is firstLoss for the members of a list or a map.
func firstLossAmong(whole, again reflect.Value) (field string, differs bool) {
	if whole.Len() != again.Len() {
		return "", true
	}
	for at, member := range whole.Seq2() {
		var other reflect.Value
		if whole.Kind() == reflect.Map {
			other = again.MapIndex(at)
		} else {
			other = again.Index(int(at.Int()))
		}
		if !other.IsValid() {
			return "", true
		}
		if field, differs := firstLoss(member, other); differs {
			return field, true
		}
	}
	return "", false
}

// textOf returns the text of a value that has a form as text.
func textOf(v reflect.Value) ([]byte, bool) {
	if !v.CanInterface() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, false
	}
	marshaler, ok := v.Interface().(encoding.TextMarshaler)
	if !ok {
		return nil, false
	}
	text, err := marshaler.MarshalText()
	return text, err == nil
}
