package playbook

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// The keywords that each kind of entry takes.
var (
	commonKeywords = strings.Fields(`name vars tags collections module_defaults environment connection port remote_user
		become become_user become_method become_flags become_exe no_log run_once ignore_errors ignore_unreachable
		check_mode diff any_errors_fatal throttle timeout debugger`)
	roleKeywords  = with(commonKeywords, "when delegate_to delegate_facts")
	blockKeywords = with(roleKeywords, "notify block rescue always until retries delay")
	taskKeywords  = with(roleKeywords, `notify action local_action args register loop loop_control until retries delay
		async poll changed_when failed_when`)
	handlerKeywords = with(taskKeywords, "listen")
	includeKeywords = strings.Fields(`name action args collections debugger ignore_errors loop loop_control no_log register
		run_once tags timeout vars when listen until retries delay`)
	playKeywords = with(commonKeywords, `hosts user gather_facts gather_subset gather_timeout fact_path vars_files
		vars_prompt roles pre_tasks tasks post_tasks handlers force_handlers max_fail_percentage serial strategy order
		validate_argspec`)
)

// keywordsBut returns the common keywords other than those named.
func keywordsBut(names ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(commonKeywords), func(k string) bool { return slices.Contains(names, k) }), " ")
}

func with(base []string, more string) []string { return slices.Concat(base, strings.Fields(more)) }

// fields is a mapping sorted into the keywords that it may have, and the rest.
type fields struct {
	node  *yaml.Node
	known map[string]yaml.Pair
	other []yaml.Pair
}

func sortFields(node *yaml.Node, what string, keywords []string) (*fields, error) {
	if node == nil || node.Kind != yaml.Map {
		return nil, node.Errorf("%s must be a mapping", what)
	}
	f := &fields{node: node, known: make(map[string]yaml.Pair, len(node.Pairs))}
	for _, pair := range node.Pairs {
		if name := keyOf(pair); slices.Contains(keywords, name) {
			f.known[name] = pair
		} else {
			f.other = append(f.other, pair)
		}
	}
	return f, nil
}

// onlyFields is sortFields for a mapping that has nothing but keywords.
func onlyFields(node *yaml.Node, what string, keywords []string) (*fields, error) {
	f, err := sortFields(node, what, keywords)
	if err == nil && len(f.other) > 0 {
		err = invalidKeyword(f.other[0], what, keywords)
	}
	return f, err
}

func invalidKeyword(pair yaml.Pair, what string, keywords []string) error {
	return pair.Key.Errorf("'%s' is not a valid attribute for %s%s", keyOf(pair), what, suggest(keyOf(pair), keywords))
}

func (f *fields) get(name string) *yaml.Node { return f.known[name].Value }

func keyOf(pair yaml.Pair) string { return decode.Text(pair.Key.Value()) }

func literalName(node *yaml.Node) string {
	if text, ok := node.Text(); ok || node.IsNull() {
		return text
	}
	return decode.Text(value.Plain(node.Value()))
}

// entries returns the items of a list that may be absent.
func entries(node *yaml.Node, what string) ([]*yaml.Node, error) {
	switch {
	case node.IsNull():
		return nil, nil
	case node.Kind != yaml.List:
		return nil, node.Errorf("%s must be a list", what)
	}
	for _, item := range node.Items {
		if item.IsNull() {
			return nil, node.Errorf("%s has an empty entry", what)
		}
	}
	return node.Items, nil
}

// mapping returns the value of a mapping that may be absent.
func mapping(node *yaml.Node, what string) (*value.Dict, error) {
	d, ok := node.Value().(*value.Dict)
	if !ok && !node.IsNull() {
		return nil, node.Errorf("%s must be a mapping", what)
	}
	return d, nil
}

func variables(node *yaml.Node) (*value.Dict, error) {
	vars, err := mapping(node, "vars")
	if vars == nil {
		return nil, err
	}
	for _, pair := range node.Pairs {
		if name, _ := pair.Key.Text(); !value.ValidName(name) {
			return nil, pair.Key.Errorf("Invalid variable name '%s'", keyOf(pair))
		}
	}
	return vars, nil
}
