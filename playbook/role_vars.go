package playbook

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// combined lays dictionaries over each other as hash_behaviour says.
func (r *role) combined(dicts ...*value.Dict) *value.Dict { return combined(r.merges, dicts...) }

// exports returns what a role and its dependencies offer to others.
func (r *role) exports() (defaults, vars *value.Dict) {
	for _, dependency := range r.dependencies {
		moreDefaults, moreVars := dependency.exports()
		defaults = r.combined(defaults, moreDefaults)
		vars = r.combined(vars, moreVars)
	}
	return r.combined(defaults, r.defaults), r.combined(vars, r.vars)
}

// given returns the vars of the role's entry in a list of roles or dependencies.
func (r *role) given() (vars *value.Dict) {
	if r.entry != nil {
		vars, _ = r.entry.get("vars").Value().(*value.Dict)
	}
	return vars
}

// mergedIn returns the vars of the task that includes or imports the role, if dictionaries are merged.
// They reach its tasks anyway, but only as the role's are they merged with those of a task or an include within it.
func (r *role) mergedIn() *value.Dict {
	if !r.merges {
		return nil
	}
	return r.taskVars
}

// inheritance is what a role takes from those that need or include it.
type inheritance struct {
	defaults, vars *value.Dict // their own, without those of their other dependencies
	params         *value.Dict
	prevailing     *value.Dict // the parameters of a role that includes another beat those of its dependencies
	names, roots   []any       // nearest first
}

func (r *role) inheritance() (in inheritance) {
	for inner := r; inner.parent != nil; inner = inner.parent {
		by := inner.parent
		// What is gathered so far is nearer, and so goes on top.
		in.defaults = r.combined(by.defaults, in.defaults)
		in.vars = r.combined(by.given(), by.vars, by.mergedIn(), in.vars)
		in.params = r.combined(by.params, in.params)
		if inner.included && in.prevailing == nil {
			in.prevailing = by.use.Params.Clone()
		}
		in.names = append(in.names, by.name)
		in.roots = append(in.roots, by.root)
	}
	return in
}

// layerVars works out the variables that the tasks of r and of its dependencies see.
func (r *role) layerVars() {
	defaults, vars := r.exports()
	in := r.inheritance()
	r.use = &authored.Role{
		Name:       r.name,
		ShortName:  r.shortName(),
		Key:        r.key(),
		Repeatable: r.AllowDuplicates,
		Defaults:   r.combined(defaults, in.defaults, r.defaults),
		Vars:       r.combined(in.vars, vars, r.given(), r.mergedIn()),
		Params:     r.combined(in.params, r.params, in.prevailing),
	}
	if r.Public {
		r.use.PublicDefaults = defaults
		r.use.PublicVars = vars
	}
	r.magic = r.describe(r.use.Key)
	if r.parent != nil && r.included {
		r.magic.Update(value.NewDict("ansible_parent_role_names", in.names, "ansible_parent_role_paths", in.roots))
	}
	for _, dependency := range r.dependencies {
		dependency.layerVars()
		r.use.Dependencies = slices.Concat(r.use.Dependencies, dependency.use.Dependencies, []string{dependency.name})
	}
}

// key is equal for uses of a role that count as the same.
func (r *role) key() string {
	parts := []string{r.name, r.root, r.TasksFrom, r.VarsFrom, r.DefaultsFrom, canonical(r.params), canonical(r.identity)}
	return fmt.Sprintf("%q %t", parts, r.included)
}

func (r *role) shortName() string {
	if r.collection == "" {
		return r.name
	}
	return strings.TrimPrefix(r.name, r.collection+".")
}

// canonical returns text that is equal for equal dictionaries, in whatever order.
func canonical(d *value.Dict) string { return jinja.ToJSON(value.Of(value.Plain(d)), 0, true) }

// describe returns the role's magic variables.
func (r *role) describe(key string) *value.Dict {
	// Unlike Ansible's, this role_uuid is the same in every run.
	id := sha256.Sum256([]byte(key))
	magic := value.NewDict("role_name", r.shortName(), "ansible_role_name", r.name, "ansible_collection_name", nil,
		"role_path", r.root, "role_uuid", fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]))
	if r.collection != "" {
		magic.Set("ansible_collection_name", r.collection)
	}
	return magic
}
