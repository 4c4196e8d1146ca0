package main

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

// rootPackage is the name of the package that apidiff gives no prefix.
const rootPackage = "drover"

// A change is one line of apidiff's report.
type change struct {
	// symbol is spelt as in a doc link, such as connection.Pool.Bind, or is the
	// import path of a package that is gone. It starts with anyPackage if apidiff
	// does not tell the package.
	symbol string
	what   string
}

const anyPackage = "PACKAGE."

var (
	// decoration matches what apidiff adds to the name of a receiver.
	decoration = regexp.MustCompile(`\[.*\]|[(*)]`)
	// inRoot matches a symbol that has no package before it.
	inRoot = regexp.MustCompile(`^\p{Lu}`)
)

func parseChange(line string) (change, error) {
	rest, isItem := strings.CutPrefix(line, "- ")
	subject, what, hasWhat := strings.Cut(rest, ": ")
	if !isItem || !hasWhat {
		return change{}, fmt.Errorf("apidiff printed %q, which is not a change", line)
	}
	if importPath, isPackage := strings.CutPrefix(subject, "package "); isPackage {
		return change{symbol: importPath, what: what}, nil
	}
	subject, outer, isPromoted := strings.Cut(subject, ", method set of ")
	subject = path.Base(decoration.ReplaceAllString(subject, ""))
	switch {
	case isPromoted:
		// apidiff names the method where it is declared, but programs call it on the type that embeds that.
		subject = anyPackage + strings.TrimPrefix(outer, "*") + path.Ext(subject)
	case inRoot.MatchString(subject):
		subject = rootPackage + "." + subject
	}
	return change{symbol: subject, what: what}, nil
}

// isNamedBy reports whether name is the very symbol: its type or its package will not do.
func (c change) isNamedBy(name string) bool {
	if member, ok := strings.CutPrefix(c.symbol, anyPackage); ok {
		_, unqualified, _ := strings.Cut(name, ".")
		return unqualified == member
	}
	return name == c.symbol
}
