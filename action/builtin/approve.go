package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

// ErrNotApproved is wrapped by the error of an [Approve] that did not let its host pass.
var ErrNotApproved = errors.New("not approved")

// Approve lets a host pass only once a person has answered "yes" or "y", through the
// Runner's Prompt. Any other answer fails the task, and so does having nobody to ask.
// The hosts of a batch share one answer to the same question, whichever gets there first.
// In check mode it asks nothing and is skipped. Ansible has no such action.
type Approve struct {
	// Prompt is the question. The default is "Go on?".
	Prompt string
}

// Info implements [action.ActionPlugin].
func (Approve) Info() action.Info { return action.Info{Name: "approve", Check: true, Gate: true} }

// Returns implements [action.Typed].
func (Approve) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (a Approve) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	question := cmp.Or(a.Prompt, "Go on?")
	if req.Check {
		return result.Outcome{Skipped: true, Msg: "would ask for approval: " + question, Prediction: &result.Prediction{Question: question}}, nil
	}
	if err := ask(ctx, req.Prompt, question); err != nil {
		return result.Outcome{}, fmt.Errorf("%w: %w", ErrNotApproved, err)
	}
	return result.Outcome{Msg: "approved"}, nil
}

func ask(ctx context.Context, prompt action.Prompter, question string) error {
	if prompt == nil {
		return errors.New("there is nobody to ask")
	}
	answer, err := prompt(ctx, question+" [yes/no]", false)
	if err != nil {
		return err
	}
	answer = strings.TrimSpace(answer)
	if !strings.EqualFold(answer, "yes") && !strings.EqualFold(answer, "y") {
		return errors.New("the answer was not yes")
	}
	return nil
}
