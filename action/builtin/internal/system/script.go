package system

import (
	"cmp"
	"context"
	"fmt"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/ability"
)

// A Script is commands that run in one round trip, and stop at the first that fails.
type Script struct {
	// Text is the commands, and Input has their secrets.
	Text, Input string
}

// Run adds a program, which gets the task's environment.
func (s *Script) Run(argv ...string) { s.RunText("plain "+quote.Words(argv...), "") }

// Call adds a call of one of the script's functions or basic tools.
func (s *Script) Call(argv ...string) { s.RunText(quote.Words(argv...), "") }

// RunText adds shell text. If it fails, the rejection has that step.
func (s *Script) RunText(text, step string) {
	s.Text += text + " || stop " + quote.Word(step) + "\n"
}

// Feed adds shell text that reads secret lines from its input. They hold no line end.
func (s *Script) Feed(text string, lines ...string) {
	variables := ""
	for i, line := range lines {
		s.Input += line + "\n"
		s.Text += fmt.Sprintf("IFS= read -r _s%d || exit\n", i)
		variables += fmt.Sprintf("$_s%d\n", i)
	}
	// Where printf is no builtin, its arguments would show. A here-document's text never does.
	s.Text += "{ " + text + "; } <<END || stop\n" + variables + "END\n"
}

// Apply runs the commands between two other scripts. One that fails is an *[ability.Rejection].
func (s *Script) Apply(ctx context.Context, conn connection.Connection, prelude, observe string) (probe.Answers, error) {
	said, err := probe.RunWithInput(ctx, conn, s.Input, prelude+"say stdout\n"+s.Text+observe)
	if err == nil && said.Has("stopped") {
		err = &ability.Rejection{Status: said.Status(), Stderr: cmp.Or(said["stderr"], said["stdout"]), Step: said["stopped"]}
	}
	return said, err
}
