package finder

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// pythonText matches a string or a comment.
	pythonText = regexp.MustCompile(`(?s)""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#[^\n]*`)
	quotedName = regexp.MustCompile(`^['"]\w+['"]$`)
	// pythonToken splits a source that codeOnly has been over.
	pythonToken = regexp.MustCompile(`['"]\w*['"]|\w+|[=!<>]=|\S`)
	pythonCall  = regexp.MustCompile(`(\w+)\(`)
	definition  = regexp.MustCompile(`^\s*def\s+(\w+)\s*\(`)
	// gathers finds the uses of a table that is written elsewhere.
	gathers = regexp.MustCompile(`\*\*|\.update\(`)
)

// spelledOut matches a method that does nothing but return a table whose names are all written in it.
var spelledOut = regexp.MustCompile(`^def\([^)]*\)[^:]*:\s*(""\s*)?return\s*\{(\s*['"]\w+['"]\s*:\s*[\w.]+\s*,?)*\s*\}\s*$`)

// offeredNames returns the names in the table that a plugin's method returns, as
// far as its source spells them out. A table that the method only hands on is
// sought in the code that runs before it or that it calls. certain says that running the file would give no others.
func offeredNames(source, method string) (names []string, certain bool) {
	outside, functions := splitFunctions(codeOnly(source))
	body, defined := functions[method]
	if !defined && !strings.Contains(outside, "Module") {
		return nil, !strings.Contains(source, "import *") // a helper of the plugins beside it
	}
	names = tableKeys(body, true)
	if len(names) > 0 && !gathers.MatchString(body) {
		return names, spelledOut.MatchString(body)
	}
	reached := []string{body, outside, functions["__init__"]}
	// reached grows by each function that its code calls. Each is taken once.
	for i := 0; i < len(reached); i++ {
		names = append(names, tableKeys(reached[i], false)...)
		for _, call := range pythonCall.FindAllStringSubmatch(reached[i], -1) {
			if code, ok := functions[call[1]]; ok {
				reached = append(reached, code)
				delete(functions, call[1])
			}
		}
	}
	return names, false
}

// codeOnly drops comments, and empties the strings that could be no name.
func codeOnly(source string) string {
	return pythonText.ReplaceAllStringFunc(source, func(text string) string {
		switch {
		case text[0] == '#':
			return ""
		case quotedName.MatchString(text):
			return text
		}
		return `""`
	})
}

// splitFunctions returns the lines that are in no function, and by name what follows
// the name of each function. One that is inside another stays a part of that.
func splitFunctions(source string) (outside string, functions map[string]string) {
	parts := map[string][]string{}
	current := ""
	depth := 0
	for line := range strings.Lines(source) {
		code := strings.TrimLeft(line, " \t")
		indent := len(line) - len(code)
		if strings.TrimSpace(code) != "" && indent <= depth && code[0] != ')' {
			current = ""
		}
		if m := definition.FindStringSubmatch(line); m != nil && current == "" {
			current = m[1]
			depth = indent
			line = "def(" + line[len(m[0]):]
		}
		parts[current] = append(parts[current], line)
	}
	functions = map[string]string{}
	for name, lines := range parts {
		functions[name] = strings.Join(lines, "")
	}
	outside = functions[""]
	delete(functions, "")
	return outside, functions
}

// tableKeys returns the names in {'name': f}, table['name'] = f and dict(name=f), where f
// is no plain value. With listed, it also returns those in lists and tuples.
func tableKeys(code string, listed bool) (names []string) {
	// The padding lets each token look at its neighbours.
	tokens := slices.Concat([]string{";"}, pythonToken.FindAllString(code, -1), []string{";", ";", ";"})
	open := []string{""} // a bracket, or the name of what is being called
	for i := 1; i < len(tokens)-3; i++ {
		token := tokens[i]
		inside := open[len(open)-1]
		quoted := quotedName.MatchString(token)
		switch {
		case token == "(" && isCallee(tokens[i-1]):
			open = append(open, tokens[i-1])
		case token == "(", token == "[", token == "{":
			open = append(open, token)
		case len(open) > 1 && (token == ")" || token == "]" || token == "}"):
			open = open[:len(open)-1]
		case quoted && inside == "{" && tokens[i+1] == ":" && mayBeFunction(tokens[i+2]),
			quoted && tokens[i+1] == "]" && tokens[i+2] == "=" && mayBeFunction(tokens[i+3]),
			quoted && listed && (inside == "[" || inside == "("),
			(inside == "dict" || inside == "update") && tokens[i+1] == "=" && mayBeFunction(tokens[i+2]):
			names = append(names, strings.Trim(token, `'"`))
		}
	}
	return names
}

func isIdentifier(token string) bool {
	first := token[0] | ' ' // in lower case
	return token[0] == '_' || 'a' <= first && first <= 'z'
}

func isCallee(token string) bool { return isIdentifier(token) && token != "in" && token != "return" }

func mayBeFunction(token string) bool {
	return token == "(" || isIdentifier(token) && token != "None" && token != "True" && token != "False"
}
