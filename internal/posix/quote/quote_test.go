package quote_test

import (
	"math/rand/v2"
	"os/exec"
	"os/user"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
)

// readBack returns the arguments that a shell makes of text, with only the variables in env.
func readBack(t *testing.T, shell []string, env map[string]string, text string) []string {
	t.Helper()
	cmd := exec.Command(shell[0], shell[1:]...)
	cmd.Dir = t.TempDir()
	cmd.Stdin = strings.NewReader(`_answer=ours; printf '%s\0' ` + text)
	cmd.Env = []string{}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

// awkward returns random texts made of the pieces.
func awkward(pieces ...string) []string {
	dice := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, 300)
	for i := range texts {
		for range dice.IntN(8) {
			texts[i] += pieces[dice.IntN(len(pieces))]
		}
	}
	return texts
}

var special = []string{"'", `"`, `\`, "`", "$(exit)", "${", "}", " ", "\t", "\n", "\r", "*", "/*", "!", "#", ";", "&", "%s", "-", "é", "\x01", "\x81\xff"}

func TestAShellReadsWordsBackUnchanged(t *testing.T) {
	texts := awkward(slices.Concat(special, []string{"$HOME", "~", "a="})...)
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		assert.Equal(t, texts, readBack(t, shell, map[string]string{"HOME": "/home"}, quote.Words(texts...)))
	})
}

func TestAFirstWordIsNeitherAnAssignmentNorAKeyword(t *testing.T) {
	for _, word := range []string{"a=b", "if", "!"} {
		cmd := exec.Command("/bin/sh", "-c", quote.Word(word))
		require.Error(t, cmd.Run())
		assert.Equal(t, 127, cmd.ProcessState.ExitCode(), "%s is looked for as a program", word)
	}
}

func TestExpandedReplacesOnlyHomeAndSetVariables(t *testing.T) {
	const odd = "a  'b' * $V\n"
	login := map[string]string{"HOME": "/my home", "V": odd, "EMPTY": "", "BOTH": "the login's", "HOSTNAME": "exported"}
	env := script.WithTask(script.Env(), map[string]string{"BOTH": "the task's", "TASK": odd, "RANDOM": "4"})
	for name, value := range login {
		env[name] = value
	}
	cases := map[string]string{
		"":                     "",
		"~":                    "/my home",
		"~/a b/~":              "/my home/a b/~",
		"a/~":                  "a/~",
		"~no-such-user/a":      "~no-such-user/a",
		"~+":                   "~+",
		"$V":                   odd,
		"<${V}x$EMPTY>":        "<" + odd + "x>",
		"$Vx ${UNSET} $":       "$Vx ${UNSET} $",
		"${V:-x} $1 $$ $(a)$V": "${V:-x} $1 $$ $(a)" + odd,
		"$BOTH $TASK":          "the task's " + odd,
		// What a shell or a script sets for itself is not in the environment.
		"$_answer $PPID $IFS $OPTIND $PS2": "$_answer $PPID $IFS $OPTIND $PS2",
		"$HOSTNAME $RANDOM":                "exported 4",
	}
	if root, err := user.Lookup("root"); err == nil {
		cases["~root"] = root.HomeDir
		cases["~root/a b$EMPTY"] = root.HomeDir + "/a b"
	}
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		for text, want := range cases {
			assert.Equal(t, []string{want}, readBack(t, shell, env, quote.Expanded(text)), text)
			assert.True(t, quote.Expands("plain", text) || text == want, "Expands(%q)", text)
		}
	})
	assert.False(t, quote.Expands("a/~", "$1 $", "${V:-x}"))
}

func TestTextAroundAVariableStaysText(t *testing.T) {
	texts := awkward(slices.Concat(special, []string{"${V}", "${UNSET}"})...)
	var words, want []string
	for _, text := range texts {
		words = append(words, quote.Expanded(text))
		want = append(want, strings.ReplaceAll(text, "${V}", "* $V"))
	}
	testenv.EachShell(t, func(t *testing.T, shell []string) {
		assert.Equal(t, want, readBack(t, shell, map[string]string{"V": "* $V"}, strings.Join(words, " ")))
	})
}
