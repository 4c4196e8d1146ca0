package authored

import (
	"fmt"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// An Evaluator evaluates keywords, and keeps the first error.
type Evaluator struct {
	Scope    *scope.Scope
	Keywords Keywords
	Err      error
}

// Fail records that a keyword, or a variable that stands for one, has no usable value.
func (e *Evaluator) Fail(k Keyword, err error) {
	if e.Err == nil {
		e.Err = fmt.Errorf("Error processing keyword '%s': %w", k, err)
	}
}

// Has reports whether there is anything to evaluate for a keyword.
func (e *Evaluator) Has(k Keyword) bool { return len(e.Keywords[k]) > 0 }

// Get stores a keyword's value in dst, and reports whether it has one. A null that
// cancels turns a switch off, and leaves any other keyword without a value.
func Get[T any](e *Evaluator, dst *T, k Keyword) bool {
	for _, raw := range e.Keywords[k] {
		v, err := e.Scope.Resolve(raw)
		switch {
		case err != nil:
			e.Fail(k, err)
			return false
		case Omitted(v), v == nil && !k.NullCancels():
			continue
		case v == nil:
			if _, isSwitch := any(dst).(*bool); !isSwitch {
				return false
			}
			return store(e, dst, k, false)
		}
		return store(e, dst, k, v)
	}
	return false
}

// Fill is Get for a task's field. It leaves alone one that the program has set.
func Fill[T comparable](e *Evaluator, field *T, k Keyword) {
	var unset T
	if *field == unset {
		Get(e, field, k)
	}
}

// FillSwitch is Fill for a field that takes on or off.
func FillSwitch[S ~int8](e *Evaluator, field *S, k Keyword, on, off S) {
	var isOn bool
	if *field != 0 || !Get(e, &isOn, k) {
		return
	}
	*field = off
	if isOn {
		*field = on
	}
}

// FillNoLog is Fill for no_log, which hides when it is in doubt.
func FillNoLog(e *Evaluator, field *bool) {
	// An evaluator of its own tells this keyword's error from an earlier one.
	own := Evaluator{Scope: e.Scope, Keywords: e.Keywords}
	Fill(&own, field, NoLog)
	if own.Err == nil {
		return
	}
	*field = true
	if e.Err == nil {
		e.Err = own.Err
	}
}

// FillNotify is Fill for notify, which is a name or a list of them.
func FillNotify(e *Evaluator, field *[]string) {
	var names any
	if *field == nil && Get(e, &names, Notify) {
		*field = Texts(names)
	}
}

// Variable stores in dst the first of the named variables that is set and not null.
// Variables that are only implied do not count.
func Variable[T any](e *Evaluator, dst *T, names ...string) bool {
	for _, name := range names {
		raw, ok := e.Scope.Explicit(name)
		if !ok {
			continue
		}
		v, err := e.Scope.Resolve(raw)
		if err != nil {
			e.Fail(Keyword(name), err)
			return false
		}
		if v != nil && !Omitted(v) {
			return store(e, dst, Keyword(name), v)
		}
	}
	return false
}

func store[T any](e *Evaluator, dst *T, k Keyword, v any) bool {
	typed, err := decode.As[T](v)
	if err != nil {
		e.Fail(k, err)
		return false
	}
	*dst = typed
	return true
}

// Texts returns the texts in a value and in its lists, at any depth, less nulls. It never returns nil.
func Texts(v any) []string {
	texts := []string{}
	switch v := v.(type) {
	case nil:
	case []any:
		for _, item := range v {
			texts = append(texts, Texts(item)...)
		}
	default:
		texts = append(texts, decode.Text(value.Plain(v)))
	}
	return texts
}
