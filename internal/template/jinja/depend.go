package jinja

// While a variable's template is rendered, all that its result depends on is recorded. If each
// dependency is later found as it was, rendering again would give the same, and do nothing else.

// A Watched is a value.Mapping or a Vars whose content may change during a run, and which can tell when it has.
// What is made from any other mapping than a *value.Dict, or from any other Scoped, is never kept.
type Watched interface {
	// Versions returns a comparable value, which those that change together have in common.
	Versions() Versions
}

// Versions numbers the states of a Watched.
type Versions interface {
	// Version returns a number that differs once the named variable may have changed.
	// With no name it is for a mapping's keys and members.
	Version(name string) uint64
}

const (
	variableKind = "variable" // one of the template's own, known by its value
	versionKind  = "version"  // something that is Watched
	answerKind   = "answer"   // the short text of a variable that is never kept, so has to be rendered again to be checked
)

// A dependency is of one of those kinds, or else a builtin filter or test that no foreign plugin has replaced.
type dependency struct {
	kind, name string
	value      any
	found      bool
	template   *Template // that gave an answer
	// A variable has these too if it is Watched, since a template in another scope knows it only by them.
	versions Versions
	version  uint64
}

const maxDependencies = 200

// A trace has the dependencies of one result, in the order that they arose.
type trace struct {
	scope        *scope
	dependencies []dependency
	spoiled      bool // the result depends on more than these, or rendering had an effect
}

// spoil says that whatever is being worked out must be worked out again the next time.
func (b *budget) spoil() {
	if b.trace != nil {
		b.trace.spoiled = true
	}
}

func (b *budget) tracing() bool { return b.trace != nil && !b.trace.spoiled }

// depend notes a dependency that arose in s.
func (s *scope) depend(d dependency) {
	if !s.tracing() {
		return
	}
	t := s.trace
	if d.kind == variableKind && s != t.scope {
		d = dependency{kind: versionKind, name: d.name, versions: d.versions, version: d.version}
		t.spoiled = d.versions == nil
	}
	t.spoiled = t.spoiled || d.kind == answerKind && s != t.scope
	for i := range t.dependencies {
		if known := &t.dependencies[i]; known.name == d.name && known.kind == d.kind && known.versions == d.versions && known.template == d.template {
			t.spoiled = t.spoiled || known.version != d.version || !s.sameValue(known, &d)
			return
		}
	}
	t.spoiled = t.spoiled || len(t.dependencies) == maxDependencies
	t.dependencies = append(t.dependencies, d)
}

// dependOnAll notes that the result which t traces is used.
func (s *scope) dependOnAll(t *trace) {
	if t.spoiled {
		s.spoil()
	}
	for _, d := range t.dependencies {
		s.depend(d)
	}
}

// isAnswer reports whether v is a plain text that tells all about itself, and may stay in memory.
func (s *scope) isAnswer(v any) bool {
	text, ok := v.(string)
	return ok && len(text) < longText && s.markup == nil && !s.fetched && !s.isVaulted(v)
}

// answerOf renders t ahead of the variable that reads it, which then does not render it a second time.
func (s *scope) answerOf(t *Template) any {
	outer := s.trace
	defer func() { s.trace = outer }()
	s.trace = nil
	v := s.result(t)
	if s.results[t] == nil {
		if s.failedAhead == nil {
			s.failedAhead = map[*Template]any{}
		}
		s.failedAhead[t] = v
	}
	return v
}

// dependOnMapping notes the use of a mapping that is no *value.Dict.
func (s *scope) dependOnMapping(mapping any) {
	if s == nil || !s.tracing() {
		return
	}
	watched, ok := mapping.(Watched)
	if !ok {
		s.spoil()
		return
	}
	versions := watched.Versions()
	s.depend(dependency{kind: versionKind, versions: versions, version: versions.Version("")})
}

// stored returns a variable of s as it is stored.
func (s *scope) stored(name string) (any, bool) {
	if !s.tracing() {
		return s.vars.Var(name)
	}
	d := s.probe(name)
	s.depend(d)
	return d.value, d.found
}

func (s *scope) probe(name string) dependency {
	d := dependency{kind: variableKind, name: name}
	// The version is read first, so a change between the two makes the result seem older than it is, and never newer.
	if watched, ok := s.vars.(Watched); ok {
		d.versions = watched.Versions()
		d.version = d.versions.Version(name)
	}
	d.value, d.found = s.vars.Var(name)
	return d
}

func (s *session) sameValue(a, b *dependency) bool {
	if identical(a.value, b.value) {
		return a.found == b.found
	}
	// Many hosts have their own copy of one word.
	text, isText := a.value.(string)
	return isText && len(text) < longText && a.value == b.value && !s.isVaulted(a.value) && !s.isVaulted(b.value)
}

// recheck returns the dependencies as they are in s, if none has changed. It stops at the
// first that has, so it reads no variable that rendering would not.
func (s *scope) recheck(dependencies []dependency) ([]dependency, bool) {
	current := make([]dependency, len(dependencies))
	for i, d := range dependencies {
		current[i] = d
		var holds bool
		switch d.kind {
		case variableKind:
			current[i] = s.probe(d.name)
			holds = s.sameValue(&d, &current[i])
		case versionKind:
			holds = d.versions.Version(d.name) == d.version
		case answerKind:
			answer := s.answerOf(d.template)
			holds = s.isAnswer(answer) && answer == d.value
		default:
			plugin, err := s.Env.Foreign.Function(s.Ctx, d.kind, d.name, true)
			holds = plugin == nil && err == nil
		}
		if !holds {
			return nil, false
		}
	}
	return current, true
}
