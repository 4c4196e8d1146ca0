// Command apilist prints the module's public API, one sorted line for each
// constant, variable, function, type, field and method.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

func main() {
	out, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}} {{.DepOnly}} {{.Name}}", "./...").Output()
	if err != nil {
		log.Fatal(err)
	}
	exports := map[string]string{}
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var lines []string
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		path := fields[0]
		if exports[path] = fields[1]; !strings.Contains(line, " false ") || strings.Contains(path, "/internal/") || strings.Contains(path, "/examples/") {
			continue
		}
		pkg, err := imports.Import(path)
		if err != nil {
			log.Fatal(err)
		}
		lines = append(lines, describe(pkg)...)
	}
	slices.Sort(lines)
	fmt.Println(strings.Join(lines, "\n"))
}

// listing gathers one package's lines.
type listing struct {
	pkg   *types.Package
	lines []string
}

func describe(pkg *types.Package) []string {
	l := &listing{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		switch obj := pkg.Scope().Lookup(name); obj := obj.(type) {
		case *types.Const:
			l.add(obj, name, "const %s = %v", l.text(obj.Type()), obj.Val())
		case *types.TypeName:
			l.addType(obj)
		case *types.Func:
			l.add(obj, name, "%s", l.text(obj.Type()))
		default:
			l.add(obj, name, "var %s", l.text(obj.Type()))
		}
	}
	return l.lines
}

func (l *listing) addType(obj *types.TypeName) {
	if !obj.Exported() {
		return
	}
	name, kind := obj.Name(), l.text(obj.Type().Underlying())
	if obj.IsAlias() {
		l.add(obj, name, "type = %s", l.text(types.Unalias(obj.Type())))
		return
	}
	receiver := types.Type(types.NewPointer(obj.Type()))
	switch t := obj.Type().Underlying().(type) {
	case *types.Struct:
		kind = "struct"
		for i := range t.NumFields() {
			l.add(t.Field(i), name+"."+t.Field(i).Name(), "field %s %s", l.text(t.Field(i).Type()), t.Tag(i))
		}
	case *types.Interface:
		kind, receiver = "interface", obj.Type()
	}
	l.add(obj, name, "type %s", kind)
	for method := range types.NewMethodSet(receiver).Methods() {
		l.add(method.Obj(), name+"."+method.Obj().Name(), "%s", l.text(method.Type()))
	}
}

func (l *listing) add(obj types.Object, name, format string, args ...any) {
	if obj.Exported() {
		l.lines = append(l.lines, strings.TrimSpace(l.pkg.Name()+"."+name+" "+fmt.Sprintf(format, args...)))
	}
}

// madeUpResults matches the names that the compiler gives to some functions' results.
var madeUpResults = regexp.MustCompile(`\(#rv\d+ ([^,]*)\)$|#rv\d+ `)

func (l *listing) text(t types.Type) string {
	text := types.TypeString(t, func(other *types.Package) string {
		if other == l.pkg {
			return ""
		}
		return other.Name()
	})
	return madeUpResults.ReplaceAllString(text, "$1")
}
