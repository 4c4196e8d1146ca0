package invfile

import (
	"fmt"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/controller/subproc"
	"github.com/drover/drover/internal/format/yaml"
)

// scriptReader reads an inventory script's output. As in Ansible, its strings
// are templates unless the script wraps them in {"__ansible_unsafe": ...}.
type scriptReader struct {
	reader
	named map[string]bool
	order []string
}

func (r reader) script() error {
	if err := r.allow("script"); err != nil {
		return err
	}
	s := &scriptReader{reader: r, named: map[string]bool{}}
	root, err := s.run("--list")
	if err != nil {
		return err
	}
	if root == nil {
		return fmt.Errorf("inventory script %s printed nothing for --list", r.file)
	}
	if err := eachEntry(root, "an inventory script's output", s.group); err != nil {
		return err
	}
	return s.hostVars(root.Get("_meta").Get("hostvars"))
}

func (s *scriptReader) run(args ...string) (*yaml.Node, error) {
	out, err := subproc.Program{Argv: append([]string{s.file}, args...), MaxOutput: files.MaxSize}.Output(s.Ctx)
	if err != nil {
		return nil, fmt.Errorf("inventory script %s %s: %w", s.file, args[0], err)
	}
	return s.YAML.ParseData(s.file+" "+args[0], out)
}

func (s *scriptReader) group(group string, _, body *yaml.Node) error {
	if group == "_meta" {
		return nil
	}
	s.graph.AddGroup(group)
	members := body.Get("hosts")
	vars := body.Get("vars")
	children := body.Get("children")
	if body.Kind != yaml.Map {
		members = body
	} else if len(body.Pairs) > 0 && members == nil && vars == nil && children == nil {
		s.host(group, group) // the short form: one host, in a group of its own name
		vars = body
	}
	addMember := func(host string) error {
		s.host(host, group)
		return nil
	}
	if err := eachName(members, addMember); err != nil {
		return err
	}
	if err := s.groupVars(group, vars); err != nil {
		return err
	}
	return eachName(children, func(child string) error {
		_, err := s.graph.Nest(group, child)
		return err
	})
}

func (s *scriptReader) host(name, group string) {
	s.addHost(name, 0, group)
	if !s.named[name] {
		s.named[name] = true
		s.order = append(s.order, name)
	}
}

// hostVars takes each host's variables from meta or, if that is nil, asks the script.
func (s *scriptReader) hostVars(meta *yaml.Node) error {
	if meta != nil {
		return eachEntry(meta, "_meta.hostvars", func(name string, _, val *yaml.Node) error { return s.setVars(name, val) })
	}
	for _, name := range s.order {
		n, err := s.run("--host", name)
		if err == nil {
			err = s.setVars(name, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scriptReader) setVars(host string, n *yaml.Node) error {
	// Ansible ignores the variables of a host that is in no group of the script.
	if !s.named[host] {
		return nil
	}
	vars, err := variables(n)
	s.graph.Host(host).Vars.Overlay(vars, s.Merge)
	return err
}

func eachName(list *yaml.Node, visit func(string) error) error {
	if list.IsNull() {
		return nil
	}
	if list.Kind != yaml.List {
		return list.Errorf("expected a list of names")
	}
	for _, item := range list.Items {
		name, err := nameOf(item)
		if err == nil {
			err = errorAt(item, visit(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
