package action

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// From returns an action that build makes for each host and loop item, once the
// task's condition holds. Retries reuse it. If A is an interface, events name the
// action only after it is built. build is called concurrently.
func From[A ActionPlugin](build func(v Vars) (A, error)) ActionPlugin { return computed[A](build) }

type computed[A ActionPlugin] func(Vars) (A, error)

// builder is any computed action.
type builder interface {
	build(v Vars) (ActionPlugin, error)
}

func (c computed[A]) build(v Vars) (ActionPlugin, error) {
	built, err := c(v)
	if err == nil && any(built) == nil {
		err = errors.New("the function that builds the action returned nil")
	}
	return built, err
}

func (computed[A]) Info() Info {
	switch t := reflect.TypeFor[A](); t.Kind() {
	case reflect.Interface:
		return Info{Name: "computed"}
	case reflect.Pointer:
		return reflect.New(t.Elem()).Interface().(ActionPlugin).Info()
	}
	var zero A
	return zero.Info()
}

func (c computed[A]) Run(ctx context.Context, req *Request) (result.Outcome, error) {
	built, err := Bind(c, req.Vars, nil)
	if err != nil {
		return result.Outcome{}, err
	}
	return built.Run(ctx, req)
}

// A Binder is an action that takes its arguments itself, not through its fields.
type Binder interface {
	// BindArgs returns a copy of the action with the given arguments, which are
	// already evaluated. Dictionaries in them are opaque: convert them with [Eval].
	BindArgs(args map[string]any) (ActionPlugin, error)
}

// An Unmarshaler is an argument type that reads itself, such as a file mode
// that may be a number or text.
type Unmarshaler interface {
	// UnmarshalArg gets a string, bool, int, float64, []any or map[string]any.
	UnmarshalArg(v any) error
}

// ArgumentError reports evaluated arguments that the action cannot take.
type ArgumentError struct{ Err error }

func (e *ArgumentError) Error() string { return e.Err.Error() }

// Unwrap returns the cause, which may be an [UnsupportedError].
func (e *ArgumentError) Unwrap() error { return e.Err }

// Bind returns a copy of p that is ready to run: built, if it came from [From],
// and with args evaluated and laid over its fields. The executor and [Call]
// call it. Arguments that evaluate but do not fit give an [ArgumentError].
func Bind(p ActionPlugin, v Vars, args map[string]any) (ActionPlugin, error) {
	record, s := scope.Of(v).Recorder()
	v = Vars(s.Handle())
	p, err := buildAll(p, v)
	if err != nil {
		return nil, err
	}
	evaluated, err := evalArgs(p, v, withOwnArgs(p, args))
	if err == nil {
		evaluated, err = withOwnSecrets(p, v, evaluated)
	}
	// Secrets are learned before any error is returned, since it may quote one.
	secrets := s.Task().Secrets
	secrets.Add(decode.Secrets(p, evaluated)...)
	if err != nil {
		return nil, err
	}
	if record != nil {
		record.Built = p
		record.Args = evaluated
	}
	if record != nil && record.Read != nil {
		read, err := record.Read(p, evaluated)
		if err != nil {
			return nil, &ArgumentError{err}
		}
		p = read.(ActionPlugin)
	}
	bound, err := overlay(p, evaluated)
	if unknown, ok := errors.AsType[*decode.UnknownError](err); ok {
		err = refuse(p.Info().Name, unknown.Names)
	}
	if err != nil {
		return nil, &ArgumentError{err}
	}
	secrets.Add(decode.Secrets(bound, nil)...) // A Binder may have filled its fields in its own way.
	return bound, nil
}

// buildAll returns the action that p stands for. What [From] builds may itself come from From.
func buildAll(p ActionPlugin, v Vars) (ActionPlugin, error) {
	for {
		b, ok := p.(builder)
		if !ok {
			return p, nil
		}
		if err := scope.Of(v).Task().Line.Await(); err != nil {
			return nil, err
		}
		next, err := b.build(v)
		if err != nil {
			return nil, err
		}
		p = next
	}
}

// withOwnArgs returns args over those that p holds as a map of its own.
func withOwnArgs(p ActionPlugin, args map[string]any) map[string]any {
	if _, takesItself := p.(Binder); !takesItself {
		return args
	}
	own := decode.TemplatedArgs(p)
	if len(own) == 0 {
		return args
	}
	all := maps.Clone(own)
	maps.Copy(all, args)
	return all
}

func refuse(action string, names []string) error {
	if slices.Contains(names, decode.FreeFormKey) {
		return fmt.Errorf("Action '%s' does not support raw params.", action)
	}
	return &UnsupportedError{Action: action, Options: names}
}

func evalArgs(p ActionPlugin, v Vars, args map[string]any) (map[string]any, error) {
	if len(args) == 0 {
		return nil, nil
	}
	evaluated := make(map[string]any, len(args))
	for _, name := range slices.Sorted(maps.Keys(args)) {
		arg := args[name]
		if takesUnevaluated(p, name, arg) {
			evaluated[name] = arg
			continue
		}
		arg, err := eval(v, arg)
		if err != nil {
			return nil, fmt.Errorf("Error while resolving value for '%s': %w", name, err)
		}
		if _, omitted := arg.(value.Omit); !omitted {
			evaluated[name] = arg
		}
	}
	return evaluated, nil
}

func takesUnevaluated(p ActionPlugin, name string, arg any) bool {
	switch arg.(type) {
	case Condition, Value:
		f, ok := decode.FieldFor(p, name)
		return ok && f.Lazy() && reflect.TypeOf(arg).AssignableTo(f.Type)
	}
	return false
}

func overlay(p ActionPlugin, args map[string]any) (ActionPlugin, error) {
	if b, ok := p.(Binder); ok {
		return b.BindArgs(args)
	}
	original := reflect.ValueOf(p)
	isPointer := original.Kind() == reflect.Pointer
	if isPointer && len(args) == 0 {
		// A pointer may be shared on purpose, and checking it writes nothing.
		return p, decode.Args(p, nil)
	}
	// All hosts share p, so the arguments go into a copy.
	own := reflect.New(reflect.Indirect(original).Type())
	own.Elem().Set(reflect.Indirect(original))
	if err := decode.Args(own.Interface(), args); err != nil {
		return nil, err
	}
	if !isPointer {
		own = own.Elem()
	}
	return own.Interface().(ActionPlugin), nil
}
