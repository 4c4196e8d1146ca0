package textedit

import (
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/result"
)

// A Replacement is the edit of builtin.Replace, and has its options.
type Replacement struct {
	Regexp, Replace string
	After, Before   string
}

// Apply makes the edit.
func (r Replacement) Apply(ctx context.Context, req *action.Request, file File) (result.Outcome, error) {
	e := edit{File: file, apply: r.edited}
	out, err := e.run(ctx, req)
	if err == nil {
		out.Data.(map[string]any)["rc"] = 0
	}
	return out, err
}

func (r Replacement) edited(text string, _ bool) (edited, msg string, err error) {
	options := r.Regexp + r.Replace + r.After + r.Before
	crlf := strings.Count(text, "\r\n")
	if crlf == 0 || crlf != strings.Count(text, "\n") || strings.Contains(options, "\r") || strings.Contains(options, `\r`) {
		return r.substitute(text)
	}
	edited, msg, err = r.substitute(strings.ReplaceAll(text, "\r\n", "\n"))
	return strings.ReplaceAll(edited, "\n", "\r\n"), msg, err
}

func (r Replacement) substitute(text string) (edited, msg string, err error) {
	re, err := option.Compile("regexp", r.Regexp, pyre.Multiline)
	if err != nil {
		return "", "", err
	}
	start, end, err := r.section(text)
	if err != nil || start < 0 {
		return text, "Pattern for before/after params did not match the given file", err
	}
	part, n, err := re.Sub(r.Replace, text[start:end], 0)
	if err != nil {
		return "", "", fmt.Errorf("Unable to process replace due to error: %w", err)
	}
	if part != text[start:end] {
		msg = fmt.Sprintf("%d replacements made", n)
	}
	return text[:start] + part + text[end:], msg, nil
}

// section returns the span from After's first match to the next of Before or,
// with no After, to Before's last. It returns -1 if there is none.
func (r Replacement) section(text string) (start, end int, err error) {
	between := ".*"
	switch {
	case r.After == "" && r.Before == "":
		return 0, len(text), nil
	case r.After != "" && r.Before != "":
		between = ".*?"
	case r.After == "":
		between = `\A.*`
	}
	re, err := option.Compile("after or before", r.After+"(?P<drover_section>"+between+")"+r.Before, pyre.DotAll)
	if err != nil {
		return 0, 0, err
	}
	m, err := re.Search(text)
	if m == nil {
		return -1, -1, err
	}
	start, end = m.Span(re.GroupIndex("drover_section"))
	return start, end, nil
}
