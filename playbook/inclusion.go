package playbook

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// tasksArgs are the arguments of include_tasks and import_tasks.
type tasksArgs struct {
	File string `arg:"file,freeform,required"`
}

// roleArgs are the arguments of include_role and import_role.
type roleArgs struct {
	Name             string `arg:"name,required,alias=role"`
	TasksFrom        string
	VarsFrom         string
	DefaultsFrom     string
	HandlersFrom     string
	Public           bool
	AllowDuplicates  bool
	RolespecValidate bool
}

// inclusion is an import or include whose arguments are still to be evaluated.
type inclusion struct {
	call   *call
	args   *value.Dict
	isRole bool
}

func readInclusion(c *call) (inclusion, error) {
	in := inclusion{call: c, args: value.NewDict(), isRole: strings.HasSuffix(c.name, "_role")}
	for _, layer := range c.args {
		d, ok := layer.(*value.Dict)
		if !ok {
			return in, c.node.Errorf("the arguments of %s must be written out", c.name)
		}
		in.args.Update(d)
	}
	// apply holds keywords, which are evaluated for the included tasks and not for the include.
	in.args.Delete("apply")
	fields := decode.FieldsOf(tasksArgs{})
	if in.isRole {
		fields = decode.FieldsOf(roleArgs{})
	}
	for _, name := range decode.Texts(in.args.Keys()) {
		if !slices.ContainsFunc(fields, func(f decode.Field) bool { return f.Answers(name) }) {
			return in, c.node.Errorf("Invalid options for %s: %s", c.name, strings.Replace(name, freeForm, "text without a name", 1))
		}
	}
	// The first field of either type is the required one.
	if !slices.ContainsFunc(decode.Texts(in.args.Keys()), fields[0].Answers) {
		return in, c.node.Errorf("'%s' is a required field for %s", fields[0].Name, c.name)
	}
	return in, nil
}

func decodeArgs[T any](args T, resolved any) (T, error) {
	err := decode.Args(&args, value.Map(resolved.(*value.Dict)))
	return args, err
}

// applied returns the apply argument of an include, or nil.
func applied(f *fields, c *call) *yaml.Node {
	for _, args := range []*yaml.Node{f.node.Get(c.name), f.get("args"), f.get("action")} {
		if node := args.Get("apply"); !node.IsNull() {
			return node
		}
	}
	return nil
}
