package playbook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/playbook/internal/invfile"
)

// Vars reads variables in the forms that --extra-vars takes: key=value pairs,
// a YAML or JSON mapping, or @ and the name of a file. Later ones win. The text
// is trusted like a playbook's, so templates in it are evaluated; values may be opaque.
func (l *Loader) Vars(ctx context.Context, specs ...string) (map[string]any, error) {
	s := l.session()
	all := value.NewDict()
	for _, spec := range specs {
		vars, err := s.extraVars(ctx, spec)
		if err != nil {
			return nil, public(fmt.Errorf("extra variables: %w", err))
		}
		all.Overlay(vars, s.Config.mergesVars())
	}
	vars := map[string]any{}
	maps.Copy(vars, value.Map(all))
	return vars, nil
}

const extraVarsFile = "<extra variables>"

func (s *session) extraVars(ctx context.Context, spec string) (*value.Dict, error) {
	switch {
	case strings.HasPrefix(spec, "@"):
		return invfile.ReadVarsFile(s.read(ctx), s.abs(spec[1:]))
	case strings.HasPrefix(spec, "/"), strings.HasPrefix(spec, "."):
		return nil, fmt.Errorf("Please prepend extra_vars filename '%s' with '@'", spec)
	case strings.HasPrefix(spec, "{"), strings.HasPrefix(spec, "["):
		node, err := s.yaml.ParseData(extraVarsFile, []byte(spec))
		if err != nil {
			return nil, err
		}
		return mapping(node, "the value")
	}
	pairs, rest, err := kv.Parse(spec, false)
	if err == nil && rest != "" {
		err = errors.New("some of the text is not key=value; quote a value that has spaces")
	}
	vars := value.NewDict()
	for _, pair := range pairs {
		vars.Set(pair.Key, s.text(pair.Value, yaml.Pos{File: extraVarsFile}))
	}
	return vars, err
}
