package authored

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/setting"
)

// A playbook says whether to become, as whom and how in five keywords, each of which
// is inherited by itself. A Become that was written in Go says all of that at once.

// Gave reports whether b is the Become that the task was given, or a copy of it that has
// at most a password added. To copy one must never make a task root, or make it become.
func (t *Task) Gave(b *connection.Become) bool {
	if t.Become == nil || b == nil {
		return false
	}
	as := &t.As
	return b == t.Become || b.User == as.User && b.Method == as.Method && b.Exe == as.Exe && b.Dir == as.Dir && slices.Equal(b.Flags, as.Flags)
}

// Completes reports whether keywords give the parts that b leaves empty. They do not
// where the task was given no Become, or the program has put an empty one, which is root, in
// the place of one that was not.
func (t *Task) Completes(b *connection.Become) bool {
	blank := b.User == "" && b.Method == "" && b.Password == "" && b.PasswordSecret == nil && b.Exe == "" && b.Dir == "" && b.Flags == nil
	return t.Gave(b) || t.Become != nil && !blank
}

// EvalBecome returns what a task's Become field, b, stands for once its templates are
// evaluated. It returns nil if the task runs as the login.
func (t *Task) EvalBecome(s *scope.Scope, b *connection.Become) (*connection.Become, error) {
	if b == nil || !t.Completes(b) {
		return b, nil
	}
	e := &Evaluator{Scope: s, Keywords: t.Keywords}
	on := true
	// Any other is the program's decision to become, whatever the keyword comes to.
	if t.Gave(b) {
		Get(e, &on, Become)
	}
	if !on || e.Err != nil {
		return nil, e.Err
	}
	complete := t.completed(e, *b)
	return complete, e.Err
}

// completed returns b with the parts that are templates.
func (t *Task) completed(e *Evaluator, b connection.Become) *connection.Become {
	preset := t.defaults().As
	fill := func(part *string, k Keyword, orElse string) {
		if *part == "" && e.Has(k) && !Get(e, part, k) {
			*part = orElse
		}
	}
	fill(&b.User, BecomeUser, preset.User)
	fill(&b.Method, BecomeMethod, preset.Method)
	fill(&b.Exe, BecomeExe, preset.Exe)
	if b.Flags == nil && e.Has(BecomeFlags) {
		var flags string
		fill(&flags, BecomeFlags, t.defaults().BecomeFlags)
		b.Flags = splitFlags(e, flags)
	}
	return &b
}

func (t *Task) defaults() Defaults {
	if t.Project == nil {
		return Defaults{}
	}
	return t.Project.Defaults
}

// BecomeOn returns who a task with the Become field b runs as on a host, whose
// variables beat the task's keywords. It returns nil for the login.
func (t *Task) BecomeOn(task, host *scope.Scope, b *connection.Become) (*connection.Become, error) {
	vars := &Evaluator{Scope: host}
	var on bool
	decided := Variable(vars, &on, "ansible_become")
	if vars.Err != nil || decided && !on {
		return nil, vars.Err
	}
	configurable := !t.AsInGo && (b == nil || t.Completes(b))
	keywords := &Evaluator{Scope: task, Keywords: t.Keywords}
	b, err := t.EvalBecome(task, b)
	if b == nil && decided {
		// The keywords that say as whom count, wherever become itself is turned on.
		b = t.completed(keywords, t.As)
		err = keywords.Err
	}
	if b == nil || err != nil {
		return nil, err
	}

	// The method comes first, since each has options of its own.
	own := *b
	Variable(vars, &own.Method, "ansible_become_method")
	for _, collection := range [...]string{"ansible.builtin.", "ansible.legacy.", "community.general."} {
		own.Method = strings.TrimPrefix(own.Method, collection)
	}
	defaults := t.defaults()
	o := Options{Plugin: cmp.Or(own.Method, "sudo"), Vars: vars, Keywords: keywords, Configured: defaults.Options}
	if setting.BecomeMethods[o.Plugin] == nil {
		o.Plugin = setting.OtherMethod
	}
	if own.PasswordSecret == nil {
		own.Password = cmp.Or(own.Password, defaults.As.Password, o.Configured[o.Plugin]["become_pass"])
	}
	if configurable {
		configure(o, &own)
	}
	applyVariables(o, &own)
	// Only a program that is named runs for the user that is logged in.
	if defaults.BecomeSameUser {
		own.Exe = cmp.Or(own.Exe, own.Method, "sudo")
	}
	return &own, cmp.Or(vars.Err, keywords.Err)
}

// configure fills the parts of b that no keyword gives with what is configured for its method.
func configure(o Options, b *connection.Become) {
	configured := func(k Keyword) string {
		// A keyword that is empty asks for the method's default.
		var written string
		if Get(o.Keywords, &written, k) {
			return ""
		}
		return o.Configured[o.Plugin][string(k)]
	}
	if b.User == "" {
		b.User = configured(BecomeUser)
	}
	if b.Exe == "" {
		b.Exe = configured(BecomeExe)
	}
	if b.Flags == nil {
		b.Flags = splitFlags(o.Vars, configured(BecomeFlags))
	}
	b.Dir = cmp.Or(b.Dir, o.Configured[o.Plugin]["sudo_chdir"])
}

// applyVariables lays the host's variables over b.
func applyVariables(o Options, b *connection.Become) {
	read := func(dst *string, part string) bool {
		// No table names the variables of a program's own method, which beat the general ones.
		if o.Plugin == setting.OtherMethod && Variable(o.Vars, dst, "ansible_"+b.Method+strings.TrimPrefix(part, "become")) {
			return true
		}
		return OptionVariable(o, dst, part)
	}
	read(&b.User, "become_user")
	read(&b.Exe, "become_exe")
	if read(&b.Password, "become_pass") {
		b.PasswordSecret = nil
	}
	var flags string
	if read(&flags, "become_flags") {
		b.Flags = splitFlags(o.Vars, flags)
	}
	if o.Plugin == "sudo" {
		read(&b.Dir, "sudo_chdir")
	}
}

// literalWords matches shell words in which nothing is expanded: each "$" and "`" is quoted, or a "$" ends its word.
var literalWords = regexp.MustCompile(`^(?s:\\.|'[^']*'|"(?:\\.|[^"\\$\x60])*"|[^'"\\$\x60]|\$(?:\s|$))*$`)

// SplitFlags returns the words of become_flags. It refuses text such as PATH=$PATH,
// which Ansible has the host's shell expand, and which would here reach the method as it is.
func SplitFlags(text string) ([]string, error) {
	flags, err := kv.Split(text)
	if err == nil && !literalWords.MatchString(text) {
		return nil, errors.New("shell variables and commands are not expanded here: put that flag in become_exe, after the program")
	}
	return flags, err
}

func splitFlags(e *Evaluator, text string) []string {
	flags, err := SplitFlags(text)
	if err != nil && e.Err == nil {
		e.Err = fmt.Errorf("become_flags: %w", err)
	}
	return flags
}
