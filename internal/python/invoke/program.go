package invoke

import (
	"bytes"
	"context"
	_ "embed" // for the script
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/python/printed"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

//go:embed program.sh
var programScript string

// runProgram runs a module that does not use module_utils.
func (p *prepared) runProgram(ctx context.Context) (result.Outcome, error) {
	cmd, err := p.program()
	if err != nil {
		return result.Outcome{}, err
	}
	stdout, stderr := &printed.Capture{Max: maxStream}, &printed.Capture{Max: maxStream}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	exit, err := p.req.Conn.Exec(ctx, &cmd)
	if err != nil {
		return result.Outcome{}, err
	}
	return outcome(stdout.Bytes(), stderr.Bytes(), exit.Code)
}

func (p *prepared) program() (connection.Cmd, error) {
	interpreter, err := p.scriptInterpreter()
	if err != nil {
		return connection.Cmd{}, err
	}
	all := p.args.Clone()
	all.Update(p.internal)
	args, content, pass := jinja.ToJSON(all, 0, false), p.Content, "yes"
	switch p.Style {
	case catalog.KeyValue:
		if args = keyValues(all); strings.Contains(args, "\x00") {
			return connection.Cmd{}, fmt.Errorf("the module %s reads key=value arguments, which cannot hold a NUL", p.Name)
		}
	case catalog.JSONArgs:
		// As an escape, a quote in an argument cannot end the string that the marker is in.
		text := strings.ReplaceAll(args, "'", `\u0027`)
		args, content, pass = "", bytes.ReplaceAll(content, []byte(catalog.JSONArgsMarker), []byte(text)), ""
	}
	line := strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(args) + "\n"
	base, _ := p.internal.Get("_ansible_remote_tmp")
	folder, _ := base.(string)
	// The prefix keeps a script from importing itself in place of a library of the same name.
	name := "module_" + path.Base(p.Path)
	text := script.Tools + script.Adopt("HOME", "TMPDIR") + scratch.Functions + script.AsTask + programScript
	return connection.Cmd{
		Argv:  append(script.Argv(text, folder, name, strconv.Itoa(len(content)), pass), interpreter...),
		Env:   script.Env(),
		Stdin: bytes.NewReader(slices.Concat([]byte(line), content)),
	}, nil
}

// scriptInterpreter returns the module's interpreter line, with the host's own interpreter in it.
func (p *prepared) scriptInterpreter() ([]string, error) {
	if p.Binary {
		return nil, nil
	}
	words := catalog.Shebang(p.Content)
	language := path.Base(words[0])
	if strings.HasPrefix(language, "python") {
		return append(p.py.launcher(), words[1:]...), nil
	}
	setting, err := configuredInterpreter(p.req, language)
	own := commandOf(setting)
	if len(own) == 0 {
		return words, err
	}
	return append(own, words[1:]...), nil
}

// keyValues spells arguments so that a shell can read them as assignments.
func keyValues(args *value.Dict) string {
	var text strings.Builder
	for name, v := range args.All() {
		word, isText := v.(string)
		if !isText {
			word = jinja.Repr(v)
		}
		text.WriteString(plainWord(decode.Text(name)) + "=" + plainWord(word) + " ")
	}
	return text.String()
}

// plainWord quotes only what needs it, since such modules often split their arguments naively.
func plainWord(s string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	if s != "" && strings.Trim(s, safe) == "" {
		return s
	}
	return quote.Word(s)
}
