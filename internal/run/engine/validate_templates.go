package engine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/inventory"
)

// syntaxCheck finds malformed Expr and Template values. Those of a playbook are of
// another type and are passed over: Ansible fails only a task that gets to one.
//
// It goes by reflection and follows no pointer, so that it calls none of the
// program's methods and reads nothing that an action shares with other goroutines.
type syntaxCheck struct {
	compiler *scope.Task
	seen     map[visit]bool // the maps and slices that were walked, since one may hold itself
}

type visit struct {
	start  uintptr
	length int
}

// part is a value with the name that an error gives it.
type part struct {
	name  string
	value any
}

func (c *syntaxCheck) parts(parts ...part) error {
	for _, p := range parts {
		if err := c.value(reflect.ValueOf(p.value)); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

func (c *syntaxCheck) task(t *executor.Task) error {
	parts := []part{
		{"When", t.When}, {"ChangedWhen", t.ChangedWhen}, {"FailedWhen", t.FailedWhen},
		{"Args", t.Args}, {"Vars", t.Vars}, {"Env", t.Env}, {"DelegateTo", t.DelegateTo}, {"Action", t.Action},
	}
	if t.Retry != nil {
		parts = append(parts, part{"Retry", *t.Retry})
	}
	if t.Loop != nil {
		parts = append(parts, part{"Loop", *t.Loop})
	}
	return c.parts(parts...)
}

func (c *syntaxCheck) inventory(inv inventory.Inventory) error {
	for _, h := range inv.Hosts {
		if err := c.value(reflect.ValueOf(h.Vars)); err != nil {
			return fmt.Errorf("inventory: host %q: Vars: %w", h.Name, err)
		}
	}
	for _, g := range inv.Groups {
		if err := c.value(reflect.ValueOf(g.Vars)); err != nil {
			return fmt.Errorf("inventory: group %q: Vars: %w", g.Name, err)
		}
	}
	return nil
}

func (c *syntaxCheck) value(v reflect.Value) error {
	switch v.Kind() {
	case reflect.String:
		return c.text(v)
	case reflect.Interface:
		return c.value(v.Elem())
	case reflect.Struct:
		return c.fields(v)
	case reflect.Slice, reflect.Map:
		if v.Len() > 0 && mayHoldTemplate(v.Type().Elem()) && c.firstVisit(v) {
			return c.members(v)
		}
	}
	return nil
}

func (c *syntaxCheck) text(v reflect.Value) error {
	isExpr := v.Type() == reflect.TypeFor[action.Expr]()
	if !isExpr && v.Type() != reflect.TypeFor[action.Template]() {
		return nil
	}
	if err := c.compiler.Env.Check(c.compiler.Compile(v.String(), isExpr)); err != nil {
		return fmt.Errorf("the %s %q is malformed: %w", v.Type().Name(), excerpt(v.String()), err)
	}
	return nil
}

// excerpt returns enough of a template to find it by.
func excerpt(text string) string {
	const most = 80
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}

func (c *syntaxCheck) fields(v reflect.Value) error {
	if v.CanInterface() {
		// What action.Define makes keeps its arguments out of sight.
		if holder, ok := v.Interface().(decode.Holder); ok {
			return c.value(reflect.ValueOf(holder.HeldArgs()))
		}
	}
	for field, member := range v.Fields() {
		if !field.IsExported() || field.Tag.Get("arg") == "-" {
			continue
		}
		if err := c.value(member); err != nil {
			return fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	return nil
}

// members returns the error of the first member that has one, in an order that does not vary.
func (c *syntaxCheck) members(v reflect.Value) error {
	var errs []error
	for key, member := range v.Seq2() {
		err := c.value(member)
		switch {
		case err == nil:
		case v.Kind() == reflect.Slice:
			return err
		default:
			errs = append(errs, fmt.Errorf("%v: %w", key, err))
		}
	}
	slices.SortFunc(errs, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return cmp.Or(errs...)
}

func (c *syntaxCheck) firstVisit(v reflect.Value) bool {
	at := visit{v.Pointer(), v.Len()}
	if c.seen[at] {
		return false
	}
	if c.seen == nil {
		c.seen = map[visit]bool{}
	}
	c.seen[at] = true
	return true
}

func mayHoldTemplate(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Interface, reflect.Struct, reflect.Slice, reflect.Map:
		return true
	}
	return t == reflect.TypeFor[action.Expr]() || t == reflect.TypeFor[action.Template]()
}
