package remote

import (
	_ "embed" // for the scripts
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/internal/posix/script"
)

var (
	//go:embed apply.sh
	applySource string
	//go:embed batch.sh
	batchSource string
	//go:embed claim.sh
	claimSource string
	//go:embed inherit.sh
	inheritSource string
	//go:embed observe.sh
	observeSource string
)

func source() string {
	return applySource + batchSource + claimSource + inheritSource + observeSource + script.Whole + script.AsTask
}

// functions parses the library when it is first needed, so that a program does not pay for that as it starts.
var functions = sync.OnceValue(func() library { return parseLibrary(source()) })

// A function is the text of one shell function, and the others that it names.
type function struct {
	text  string
	calls []string
}

// library has shell functions by name. A script gets only those that it uses,
// since parsing them all would cost the target as much as starting a program.
type library map[string]function

var (
	definition = regexp.MustCompile(`(?ms)^(_\w+)\(\) \{(?: [^\n]*|\n.*?^\})\n`)
	shellName  = regexp.MustCompile(`\b_\w+`)
)

// parseLibrary reads functions that take one line, or else end with a brace in the first column.
func parseLibrary(source string) library {
	lib := library{}
	for _, match := range definition.FindAllStringSubmatch(source, -1) {
		lib[match[1]] = function{text: compact(match[0])}
	}
	for name, f := range lib {
		f.calls = slices.DeleteFunc(shellName.FindAllString(f.text, -1), func(other string) bool { return lib[other].text == "" })
		lib[name] = f
	}
	return lib
}

// compact drops a script's comments and indentation.
func compact(source string) string {
	var b strings.Builder
	for line := range strings.Lines(source) {
		line = strings.TrimLeft(line, "\t")
		if line != "\n" && line[0] != '#' {
			b.WriteString(line)
		}
	}
	return b.String()
}

// use defines the named function, and all that it calls, unless the script has them. It returns name.
func (s *trip) use(name string) string {
	if !slices.Contains(s.defined, name) {
		s.defined = append(s.defined, name)
		f := functions()[name]
		s.head.WriteString(f.text)
		for _, other := range f.calls {
			s.use(other)
		}
	}
	return name
}
