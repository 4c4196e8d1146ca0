package jinja

import (
	"fmt"

	"github.com/drover/drover/internal/template/jinja/syntax"
	"github.com/drover/drover/internal/value"
)

func (f *frame) eval(x syntax.Expr) any {
	height := len(f.held)
	switch x := x.(type) {
	case nil:
		return nil
	case *syntax.Const:
		if x.Embedded != nil {
			return f.renderTree(f.template, x.Embedded)
		}
		return x.Value
	case *syntax.Name:
		return f.variable(x.Name)
	case *syntax.Attr:
		return f.getAttr(f.eval(x.X), x.Name, x.Key)
	case *syntax.Index:
		whole := f.eval(x.X)
		return f.like(whole, f.getItem(whole, f.eval(x.Key)))
	case *syntax.Slice:
		whole := f.eval(x.X)
		part := f.slice(whole, f.eval(x.Start), f.eval(x.Stop), f.eval(x.Step))
		return f.made(f.like(whole, f.derivedText(part)))
	case *syntax.Apply:
		return f.keepOnly(height, f.evalApply(x))
	case *syntax.Call:
		return f.keepOnly(height, f.evalCall(x, nil))
	case *syntax.Compare:
		return f.evalCompare(x)
	case *syntax.Binary:
		return f.keepOnly(height, f.evalBinary(x))
	case *syntax.Unary:
		if x.Op == "not" {
			return !truthy(f.eval(x.X))
		}
		return f.made(unary(x.Op, f.eval(x.X)))
	case *syntax.Cond:
		return f.evalCond(x)
	case *syntax.List:
		return f.made(newList(f.evalAll(x.Items)))
	case *syntax.Tuple:
		return f.made(tuple(f.evalAll(x.Items)))
	case *syntax.Dict:
		return f.made(f.evalDict(x))
	case *syntax.Capture:
		return f.evalCapture(x)
	}
	panic(fmt.Sprintf("unknown expression %T", x))
}

func (f *frame) evalAll(xs []syntax.Expr) []any { return mapSlice(xs, f.eval) }

func (f *frame) evalCapture(x *syntax.Capture) (result any) {
	defer f.leave(f.enter(), &result)
	return f.child().capture(x.Body)
}

func (f *frame) evalDict(x *syntax.Dict) any {
	d := value.NewDict()
	for i, key := range x.Keys {
		d.Set(hashable(f.eval(key)), f.eval(x.Values[i]))
	}
	return ownDict(d)
}

func (f *frame) evalCond(x *syntax.Cond) any {
	switch {
	case truthy(f.eval(x.Test)):
		return f.eval(x.Then)
	case x.Else == nil:
		return nothing{}
	}
	return f.eval(x.Else)
}

func (f *frame) evalCompare(x *syntax.Compare) bool {
	left := f.eval(x.X)
	for i, op := range x.Ops {
		right := f.evalOperand(x.Rest[i], len(x.Ops) == 1 && (op == "in" || op == "not in") && !needsWrap(left))
		if !f.compare(op, left, right) {
			return false
		}
		left = right
	}
	return true
}

// evalOperand is eval, but where a key is looked for in d.keys() it gives d, and so makes no list.
func (f *frame) evalOperand(x syntax.Expr, searched bool) any {
	call, ok := x.(*syntax.Call)
	if !ok || !searched {
		return f.eval(x)
	}
	height := len(f.held)
	callee := f.eval(call.Func)
	args := &call.Args
	bare := args.Positional == nil && args.Names == nil && args.Star == nil && args.StarStar == nil
	if method, ok := callee.(*boundMethod); ok && bare && method.builtin == f.lib.dictMethods["keys"] {
		return method.self
	}
	return f.keepOnly(height, f.callWith(callee, call, nil))
}

func (f *frame) evalBinary(x *syntax.Binary) any {
	switch x.Op {
	case "and", "or":
		if left := f.eval(x.X); truthy(left) == (x.Op == "or") {
			return left
		}
		return f.eval(x.Y)
	case "~":
		return f.concatenate(f.appendTerms(make([]string, 0, 4), x))
	}
	return f.operate(x.Op, f.eval(x.X), f.eval(x.Y))
}

// appendTerms adds the text of each operand in a chain of ~, so that the chain makes one string.
func (f *frame) appendTerms(terms []string, x syntax.Expr) []string {
	if b, ok := x.(*syntax.Binary); ok && b.Op == "~" {
		return f.appendTerms(f.appendTerms(terms, b.X), b.Y)
	}
	v := f.evalForText(x)
	if isContainer(v) {
		v = f.made(str(v))
	}
	return append(terms, str(v))
}

func (f *frame) evalArgs(a *syntax.Args) (args []any, kwargs *value.Dict) {
	args = f.evalAll(a.Positional)
	if a.Star != nil {
		args = append(args, items(f.eval(a.Star))...)
		f.made(tuple(args))
	}
	if a.Names == nil && a.StarStar == nil {
		return args, nil
	}
	kwargs = value.NewDict()
	for i, name := range a.Names {
		kwargs.Set(name, f.eval(a.Named[i]))
	}
	if a.StarStar != nil {
		for name, v := range asDict(f.eval(a.StarStar)).all().All() {
			kwargs.Set(asString(name), v)
		}
	}
	return args, kwargs
}

func (f *frame) evalApply(x *syntax.Apply) any {
	keepsObject := f.keepsObject == x
	f.keepsObject = nil
	fn := f.function(choose(x.IsTest, testKind, filterKind), x.Name)
	var subject any
	switch {
	case fn.foreign != nil:
		*fn.foreign = foreignUse{f, keepsObject}
		subject = f.evalKeepingObject(x.X)
	case fn.name == "string" && !x.IsTest:
		subject = f.evalForText(x.X)
	default:
		subject = f.eval(x.X)
	}
	args, kwargs := f.evalArgs(&x.Args)
	return f.invoke(fn, subject, args, kwargs)
}

// evalCall makes a call, with caller as a further argument if it is not nil.
func (f *frame) evalCall(x *syntax.Call, caller *macro) any {
	return f.callWith(f.eval(x.Func), x, caller)
}

func (f *frame) callWith(callee any, x *syntax.Call, caller *macro) any {
	args, kwargs := f.evalArgs(&x.Args)
	if caller != nil {
		kwargs = kwargs.Clone()
		kwargs.Set("caller", caller)
	}
	switch fn := callee.(type) {
	case *undefined:
		return fn
	case callable:
		return fn.call(f.scope, args, kwargs)
	}
	panic(failure{fmt.Errorf("'%s' object is not callable", typeName(callee))})
}
