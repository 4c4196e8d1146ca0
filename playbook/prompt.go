package playbook

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

var promptKeywords = strings.Fields("name prompt default private confirm encrypt salt_size salt unsafe")

// question is one entry of vars_prompt. An answer is always literal, which is what unsafe asks for.
type question struct {
	Name     string `arg:"name,required"`
	Prompt   string
	Default  *string
	Private  bool
	Confirm  bool
	Encrypt  string
	SaltSize int
	Salt     string
	Unsafe   bool
}

type promptFunc = func(ctx context.Context, s *scope.Scope, extra *value.Dict, ask action.Prompter) (*value.Dict, error)

func readPrompts(node *yaml.Node) (promptFunc, error) {
	items, err := promptEntries(node)
	if len(items) == 0 {
		return nil, err
	}
	for _, item := range items {
		if _, err := onlyFields(item, "vars_prompt", promptKeywords); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, s *scope.Scope, extra *value.Dict, ask action.Prompter) (*value.Dict, error) {
		answers := value.NewDict()
		for _, item := range items {
			if err := askOne(ctx, s, item, extra, ask, answers); err != nil {
				return nil, public(at(item, err))
			}
		}
		return answers, nil
	}, nil
}

func promptEntries(node *yaml.Node) ([]*yaml.Node, error) {
	if node != nil && node.Kind == yaml.Map {
		return []*yaml.Node{node}, nil // Ansible takes a lone entry without its list.
	}
	return entries(node, "vars_prompt")
}

func askOne(ctx context.Context, s *scope.Scope, item *yaml.Node, extra *value.Dict, ask action.Prompter, answers *value.Dict) error {
	resolved, err := s.Resolve(item.Value())
	if err != nil {
		return err
	}
	q, err := decodeArgs(question{Private: true}, resolved)
	if err != nil {
		return err
	}
	if _, given := extra.Get(q.Name); given {
		return nil // Ansible does not ask for what an extra variable gives.
	}
	answer, err := q.answer(ctx, ask)
	if err == nil && q.Encrypt != "" {
		answer, err = q.hash(s, answer)
	}
	answers.Set(q.Name, answer)
	return err
}

func (q question) answer(ctx context.Context, ask action.Prompter) (string, error) {
	if ask == nil {
		if q.Default == nil {
			return "", fmt.Errorf("there is nobody to ask for '%s', and it has no default; give it as an extra variable", q.Name)
		}
		return *q.Default, nil
	}
	answer, err := q.confirmedAnswer(ctx, ask)
	if err == nil && answer == "" && q.Default != nil {
		return *q.Default, nil
	}
	return answer, err
}

// confirmedAnswer asks until it gets the same answer twice, or just once if that need not be confirmed.
func (q question) confirmedAnswer(ctx context.Context, ask action.Prompter) (string, error) {
	text := cmp.Or(q.Prompt, "input for "+q.Name)
	if q.Default != nil {
		text += " [" + *q.Default + "]"
	}
	complaint := ""
	for {
		answer, err := ask(ctx, complaint+text, q.Private)
		again := answer
		if err == nil && q.Confirm {
			again, err = ask(ctx, "confirm "+text, q.Private)
		}
		// A Prompter may ignore the context, and would then be asked for ever.
		err = cmp.Or(err, ctx.Err())
		if err != nil || again == answer {
			return answer, err
		}
		complaint = "The values entered do not match.\n"
	}
}

func (q question) hash(s *scope.Scope, answer string) (string, error) {
	vars := value.NewDict("answer", answer, "scheme", q.Encrypt, "salt", nil, "size", nil)
	if q.Salt != "" {
		vars.Set("salt", q.Salt)
	}
	if q.SaltSize > 0 {
		vars.Set("size", q.SaltSize)
	}
	hashed, err := s.With(vars).Resolve(jinja.NewExpr("answer | password_hash(scheme, salt=salt, salt_size=size)", jinja.Pos{}))
	return decode.Text(hashed), err
}
