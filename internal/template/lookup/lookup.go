// Package lookup holds the lookups of ansible.builtin that need no Python.
// Their results are always literal.
package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/internal/value"
)

// Request is one use of a lookup, which does not change it.
type Request struct {
	// Call gives the context and the variables.
	Call *jinja.Call
	// Terms are the resolved positional arguments. For with_NAME they are the
	// keyword's list, or its value alone if that is not a list.
	Terms   []any
	Options *value.Dict
	// Files says where to look. The last of its Dirs is the playbook's folder,
	// where commands run and password files are kept.
	Files files.Search
	Keys  vault.Keyring
	// Kind is the subfolder that first_found prefers under with_first_found:
	// "files", "templates" or "vars". It is empty for a call in a template.
	Kind string
	// Writing, if not nil, is held while a password file may change, so that all hosts get one salt.
	Writing sync.Locker
	// Match returns the hosts of a pattern.
	Match func(pattern string) ([]string, error)
	// Secrets, if not nil, learns the credentials that a lookup sends to a server.
	Secrets *secret.Set
}

// Func is a lookup. It is safe for concurrent use. Its errors do not name it.
type Func func(*Request) ([]any, error)

type plugin struct {
	run     func(*Request, *options) ([]any, error)
	options string // the names it accepts
}

var plugins = map[string]plugin{
	"cartesian":           {nested, ""},
	"csvfile":             {csvFile, "col default delimiter encoding file keycol"},
	"dict":                {dict, ""},
	"env":                 {env, "default"},
	"file":                {file, "lstrip rstrip"},
	"fileglob":            {fileGlob, ""},
	"first_found":         {firstFound, "files paths skip"},
	"flattened":           {flattened, ""},
	"indexed_items":       {indexedItems, ""},
	"ini":                 {iniFile, "allow_no_value allow_none case_sensitive default encoding file interpolation re section type"},
	"inventory_hostnames": {inventoryHostnames, ""},
	"items":               {items, ""},
	"lines":               {lines, ""},
	"list":                {list, ""},
	"nested":              {nested, ""},
	"password":            {password, "chars encrypt ident length seed"},
	"pipe":                {pipe, ""},
	"random_choice":       {randomChoice, ""},
	"sequence":            {sequence, "count end format start stride"},
	"subelements":         {subelements, "skip_missing"},
	"template":            {template, "comment_end_string comment_start_string convert_data jinja2_native template_vars trim_blocks variable_end_string variable_start_string"},
	"together":            {together, ""},
	"unvault":             {unvault, ""},
	"url":                 {fetchURL, "ca_path follow_redirects force force_basic_auth headers http_agent password split_lines timeout use_proxy username validate_certs"},
	"varnames":            {varNames, ""},
	"vars":                {vars, "default"},
}

// lacking has the options that Ansible's lookups obey and these cannot, which must not be passed over.
var lacking = map[string][]string{
	"url": {"ciphers", "unix_socket", "unredirected_headers", "use_gssapi", "use_netrc"},
}

// Find returns the lookup with a short or fully qualified name.
func Find(name string) (Func, bool) {
	name = shortName(name)
	p, ok := plugins[name]
	if !ok {
		return nil, false
	}
	return func(r *Request) ([]any, error) { return p.call(name, r) }, true
}

// IsPure reports whether a name is that of a builtin lookup whose result follows from its terms and the variables.
func IsPure(name string) bool {
	switch shortName(name) {
	case "cartesian", "dict", "flattened", "indexed_items", "inventory_hostnames", "items", "list", "nested", "sequence", "subelements", "together", "varnames", "vars":
		return true
	}
	return false
}

// LooksOutside reports whether a lookup of that name may see what a task has done to a machine, or be seen itself.
func LooksOutside(name string) bool {
	switch shortName(name) {
	case "config", "env", "random_choice":
		return false
	}
	return !IsPure(name)
}

func shortName(name string) string {
	if short, _ := strings.CutPrefix(name, "community.general."); short == "cartesian" || short == "flattened" {
		return short
	}
	if short, ok := strings.CutPrefix(name, "ansible.legacy."); ok {
		return short
	}
	return strings.TrimPrefix(name, "ansible.builtin.")
}

func (p plugin) call(name string, r *Request) ([]any, error) {
	base := &options{accepted: strings.Fields(p.options), err: new(error), warn: func(msg string) {
		if warn := r.jinja().Warn; warn != nil {
			warn(fmt.Sprintf("The lookup plugin '%s' %s.", name, msg))
		}
	}}
	given := r.Options
	for _, option := range lacking[name] {
		v, named := given.Get(option)
		if jinja.Truthy(v) {
			base.refuse(option)
			return nil, *base.err
		}
		if named { // It is turned off, and so asks for nothing.
			given = given.Clone()
			given.Delete(option)
		}
	}
	o := base.with(given)
	results, err := p.run(r, o)
	err = cmp.Or(*o.err, err)
	if errors.Is(err, files.ErrTooLarge) || errors.Is(err, pyre.ErrLimit) {
		return nil, jinja.Refusal{Err: err}
	}
	if err != nil {
		return nil, err
	}
	return append([]any{}, results...), nil
}

// eachText joins the results of f for every term, which must be a string.
func (r *Request) eachText(f func(term string) ([]any, error)) (results []any, err error) {
	for _, term := range r.Terms {
		text, ok := term.(string)
		if !ok {
			return nil, fmt.Errorf("a term must be a string, not %s", kindOf(term))
		}
		more, err := f(text)
		if err != nil {
			return nil, err
		}
		if err := r.Call.Hold(more); err != nil {
			return nil, err
		}
		results = append(results, more...)
	}
	return results, nil
}

// PlaybookDir returns the playbook's folder, or else the working directory.
func (r *Request) PlaybookDir() string {
	if len(r.Files.Dirs) == 0 {
		return r.Files.Abs(".")
	}
	return r.Files.Dirs[len(r.Files.Dirs)-1]
}

func kindOf(v any) string {
	switch v.(type) {
	case nil:
		return "None"
	case string:
		return "a string"
	case []any:
		return "a list"
	case *value.Dict:
		return "a dictionary"
	}
	return "a scalar"
}

func anys(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}
