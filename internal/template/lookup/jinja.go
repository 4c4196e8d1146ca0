package lookup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/internal/template/tmplfile"
	"github.com/drover/drover/internal/value"
)

func (r *Request) jinja() (c jinja.Context) {
	if r.Call != nil {
		c = r.Call.Context
	}
	if c.Ctx == nil {
		c.Ctx = context.Background()
	}
	if c.Vars == nil {
		c.Vars = arguments{}
	}
	return c
}

// arguments are the variables of an expression that a lookup evaluates itself.
type arguments map[string]any

func (a arguments) Var(name string) (any, bool) {
	v, ok := a[name]
	return v, ok
}

func (a arguments) Names() []string { return slices.Collect(maps.Keys(a)) }

// evaluator compiles expr once, for any number of uses.
func (r *Request) evaluator(expr string) func(arguments) (any, error) {
	c, t := r.jinja(), jinja.NewExpr(expr, jinja.Pos{})
	return func(args arguments) (any, error) {
		c.Vars = args
		return c.Resolve(t)
	}
}

func template(r *Request, o *options) ([]any, error) {
	f := tmplfile.File{Files: r.Files, Keys: r.Keys, Vars: o.dict("template_vars"), Options: jinja.FileOptions{
		Native:        true,
		NoTrimBlocks:  !o.flag("trim_blocks", true),
		VariableStart: o.text("variable_start_string", ""),
		VariableEnd:   o.text("variable_end_string", ""),
		CommentStart:  o.text("comment_start_string", ""),
		CommentEnd:    o.text("comment_end_string", ""),
	}}
	for _, name := range []string{"convert_data", "jinja2_native"} {
		if warn := r.jinja().Warn; o.has(name) && warn != nil {
			warn(fmt.Sprintf("The template lookup's option '%s' has no effect, as in Ansible since 2.19.", name))
		}
	}
	return r.eachText(func(name string) ([]any, error) {
		f.Name = name
		v, err := f.Render(r.jinja())
		return []any{v}, err
	})
}

// vars gives values as they are stored, to be evaluated when they are used.
func vars(r *Request, o *options) ([]any, error) {
	return r.eachText(func(name string) ([]any, error) {
		v, ok := r.jinja().Vars.Var(name)
		if !ok {
			v = o.get("default", jinja.Broken{Err: &jinja.UndefinedError{Msg: fmt.Sprintf("No variable named '%s' was found.", name)}})
		}
		return []any{v}, nil
	})
}

func varNames(r *Request, _ *options) ([]any, error) {
	names := r.jinja().Vars.Names()
	return r.eachText(func(pattern string) (found []any, err error) {
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if m, err := re.Search(name); err != nil {
				return nil, err
			} else if m != nil {
				found = append(found, name)
			}
		}
		return found, nil
	})
}

// hash has the password_hash filter do the work, which names schemes differently.
func (r *Request) hash(c credential, scheme string) (any, error) {
	args := arguments{"password": c.password, "options": value.NewDict("salt", c.salt)}
	args["scheme"] = strings.TrimSuffix(scheme, "_crypt")
	if scheme == "bcrypt" {
		args["scheme"], args["options"] = "blowfish", value.NewDict("salt", c.salt, "ident", cmp.Or(c.ident, "2b"))
	}
	return r.evaluator("password | ansible.builtin.password_hash(scheme, **options)")(args)
}
