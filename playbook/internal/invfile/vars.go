package invfile

import (
	"path"
	"slices"

	"github.com/drover/drover/internal/value"
)

var varsExtensions = []string{"", ".yml", ".yaml", ".json"}

// ReadVars reads the variables of a group or host from dir: the first of name,
// name.yml, name.yaml and name.json that exists. A folder's files are merged in
// name order. The result is nil if there is none, and must not be changed.
func ReadVars(o Options, dir, name string) (*value.Dict, error) {
	if path.Clean("/"+name) != "/"+name { // a host's name must not lead out of dir
		return nil, nil
	}
	return readFirst(o, path.Join(dir, name), varsExtensions)
}

// ReadRoleVars is ReadVars for a role's defaults and vars, where main.yml comes
// before a folder named main.
func ReadRoleVars(o Options, dir, name string) (*value.Dict, error) {
	return readFirst(o, path.Join(dir, name), slices.Concat(varsExtensions[1:], varsExtensions[:1]))
}

// ReadVarsFile reads a YAML or JSON mapping, which may be a vault. The result is
// nil if the file is empty, and must not be changed.
func ReadVarsFile(o Options, name string) (*value.Dict, error) {
	data, err := o.Tree.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return ParseVars(o, name, data)
}

// ParseVars is ReadVarsFile for content that has been read.
func ParseVars(o Options, name string, data []byte) (*value.Dict, error) {
	root, err := o.withDefaults().YAML.ParseData(name, data)
	if err != nil {
		return nil, err
	}
	return variables(root)
}

func readFirst(o Options, stem string, extensions []string) (*value.Dict, error) {
	for _, ext := range extensions {
		if _, err := o.Tree.Stat(stem + ext); err == nil {
			return readVarsPath(o, stem+ext, 0)
		}
	}
	return nil, nil
}

func readVarsPath(o Options, name string, depth int) (*value.Dict, error) {
	if !o.Tree.IsDir(name) {
		return ReadVarsFile(o, name)
	}
	entries, err := listFolder(o.Tree, name, depth)
	if err != nil {
		return nil, err
	}
	merged := &value.Dict{}
	for _, entry := range entries {
		// Ansible goes into a folder only if its name has no extension.
		if ext := path.Ext(entry); !slices.Contains(varsExtensions, ext) || ext != "" && o.Tree.IsDir(entry) {
			continue
		}
		vars, err := readVarsPath(o, entry, depth+1)
		if err != nil {
			return nil, err
		}
		merged.Overlay(vars, o.Merge)
	}
	return merged, nil
}
