package textedit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/option"
)

// An editor is the part of an edit that needs no target.
type editor func(text string) (edited string, err error)

func lineEditor(l Line) editor {
	return func(text string) (edited string, err error) {
		job := lineJob{Line: l}
		if l.Text != nil {
			job.text = *l.Text
		}
		if err := job.prepare(); err != nil {
			return "", err
		}
		apply := job.place
		if l.State == option.Absent {
			apply = job.remove
		}
		edited, _, err = apply(text, true)
		return edited, err
	}
}

func blockEditor(b Block) editor {
	b.Begin = "<"
	b.End = ">"
	return func(text string) (string, error) {
		where, err := anchorOf(b.InsertAfter, b.InsertBefore)
		if err != nil {
			return "", err
		}
		return b.place(text, where)
	}
}

func replacer(r Replacement) editor {
	return func(text string) (edited string, err error) {
		edited, _, err = r.edited(text, true)
		return edited, err
	}
}

func TestEditsGiveTheirTextAndThenChangeNothing(t *testing.T) {
	for name, c := range map[string]struct {
		edit          editor
		before, after string
	}{
		"a line after a last one with no ending": {lineEditor(Line{Text: new("b")}), "a", "a\nb\n"},
		"a line among CRLF lines":                {lineEditor(Line{Text: new("b")}), "a\r\n", "a\r\nb\r\n"},
		"an empty line":                          {lineEditor(Line{Text: new("")}), "a\n", "a\n\n"},
		"a line at the top":                      {lineEditor(Line{Text: new("b"), InsertBefore: "BOF"}), "a\n", "b\na\n"},
		"a line after the last anchor":           {lineEditor(Line{Text: new("b"), InsertAfter: "^a"}), "a\na\nc\n", "a\na\nb\nc\n"},
		"a line whose anchor is missing":         {lineEditor(Line{Text: new("b"), InsertBefore: "^z"}), "a\n", "a\nb\n"},
		"the last match":                         {lineEditor(Line{Text: new("a9"), Regexp: new("^a")}), "a1\na2\n", "a1\na9\n"},
		"the first match":                        {lineEditor(Line{Text: new("a9"), Regexp: new("^a"), FirstMatch: true}), "a1\na2\n", "a9\na2\n"},
		"an empty pattern":                       {lineEditor(Line{Text: new("z"), Regexp: new("")}), "a\nb\n", "a\nz\n"},
		"$ before a CRLF":                        {lineEditor(Line{Text: new("z"), Regexp: new("a$")}), "a\r\nb\r\n", "z\r\nb\r\n"},
		"groups":                                 {lineEditor(Line{Text: new(`\1=2`), Regexp: new(`^(\w)=`), Backrefs: true}), "k=1\n", "k=2\n"},
		"groups with no match":                   {lineEditor(Line{Text: new(`\1`), Regexp: new(`(z)`), Backrefs: true}), "a\n", "a\n"},
		"removing by plain text":                 {lineEditor(Line{SearchString: new("."), State: option.Absent}), "a.\nab\n.\n", "ab\n"},
		"removing empty lines":                   {lineEditor(Line{Text: new(""), State: option.Absent}), "\na\n\n", "a\n"},

		"a block in an empty file": {blockEditor(Block{Text: "x"}), "", "<\nx\n>\n"},
		"a block keeps its place":  {blockEditor(Block{Text: "y", InsertBefore: "BOF"}), "a\n<\nx\n>\nb\n", "a\n<\ny\n>\nb\n"},
		"a block among CRLF lines": {blockEditor(Block{Text: "x\ny\n"}), "a\r\n", "a\r\n<\r\nx\r\ny\r\n>\r\n"},
		"an empty block":           {blockEditor(Block{}), "a\n<\nx\n>\nb\n", "a\nb\n"},
		"a block after two lines":  {blockEditor(Block{Text: "x", InsertAfter: `(?m)^a\nb`}), "a\nb\nc\n", "a\nb\n<\nx\n>\nc\n"},
		"a block with room around it": {
			blockEditor(Block{Text: "x", InsertAfter: "a", PrependNewline: true, AppendNewline: true}), "a\nb\n", "a\n\n<\nx\n>\n\nb\n",
		},

		"a replacement in each line": {replacer(Replacement{Regexp: "^a$", Replace: "b"}), "a\r\na\r\n", "b\r\nb\r\n"},
		"a replacement in a section": {replacer(Replacement{Regexp: "a", Replace: "b", After: "1", Before: "2"}), "a1a2a2", "a1b2a2"},
		"a section that is missing":  {replacer(Replacement{Regexp: "a", Replace: "b", After: "9"}), "a", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range []string{c.before, c.after} {
				edited, err := c.edit(text)
				require.NoError(t, err)
				assert.Equal(t, c.after, edited)
			}
		})
	}
}

func TestOptionsThatDoNotFitAreRefused(t *testing.T) {
	for want, edit := range map[string]editor{
		"line is required":         lineEditor(Line{Regexp: new("a")}),
		"one of line":              lineEditor(Line{State: option.Absent}),
		"regexp is required":       lineEditor(Line{Text: new("a"), Backrefs: true}),
		"search_string and regexp": lineEditor(Line{Text: new("a"), Regexp: new("a"), SearchString: new("")}),
		"insertbefore|insertafter": blockEditor(Block{Text: "a", InsertAfter: "a", InsertBefore: "a"}),
		"regexp: ":                 replacer(Replacement{Regexp: "("}),
	} {
		_, err := edit("a\n")
		assert.ErrorContains(t, err, want)
	}
}
