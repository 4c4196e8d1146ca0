package credential

import (
	"math/big"
	"regexp"
	"slices"

	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// passwordVars are the variables that hold a target's passwords.
var passwordVars = [...]string{
	"ansible_password", "ansible_ssh_pass", "ansible_ssh_password",
	"ansible_private_key", "ansible_ssh_private_key",
	"ansible_private_key_passphrase", "ansible_ssh_private_key_passphrase",
	"ansible_become_password", "ansible_become_pass", "ansible_sudo_pass", "ansible_su_pass", "ansible_doas_pass",
}

// IsPassword reports whether a variable of that name holds a target's password.
func IsPassword(name string) bool { return slices.Contains(passwordVars[:], name) }

// AddWritten adds the passwords that vars hold as plain values.
func AddWritten(secrets *secret.Set, vars jinja.Vars) {
	for _, name := range passwordVars {
		switch v, _ := vars.Var(name); v.(type) {
		case string, int, float64, *big.Int:
			secrets.Add(decode.Text(v))
		}
	}
}

// AddReferred is [AddWritten] that also opens vaults, and follows a template that
// only names another variable or a member of one. It evaluates no other: a lookup could run a program.
func AddReferred(secrets *secret.Set, vars jinja.Vars) {
	for _, name := range passwordVars {
		f := follower{vars: vars, left: 16}
		switch v := f.variable(name).(type) {
		case string, int, float64, *big.Int:
			secrets.Add(decode.Text(v))
		case value.Secret:
			// If it does not open, the task that needs it will say so.
			if plain, err := v.Reveal(); err == nil {
				secrets.Add(plain)
			}
		}
	}
}

// A step is .name, ['name'], ["name"] or [variable].
const stepPattern = `\.(\w+)|\['([^'\\]*)'\]|\["([^"\\]*)"\]|\[(\w+)\]`

var (
	step      = regexp.MustCompile(stepPattern)
	reference = regexp.MustCompile(`^\{\{\s*(\w+)((?:` + stepPattern + `)*)\s*\}\}$`)
)

// A follower finds what templates such as "{{ vault.sudo[inventory_hostname] }}" stand for.
type follower struct {
	vars jinja.Vars
	left int // how many more it follows, since variables may name each other in a circle
}

// follow returns what v names, or v if it is no such template.
func (f *follower) follow(v any) any {
	template, ok := v.(*jinja.Template)
	if !ok || f.left == 0 {
		return v
	}
	f.left--
	match := reference.FindStringSubmatch(template.Source())
	if match == nil {
		return v
	}
	v = f.variable(match[1])
	for _, parts := range step.FindAllStringSubmatch(match[2], -1) {
		key := parts[1] + parts[2] + parts[3]
		if parts[4] != "" {
			key, _ = f.variable(parts[4]).(string)
		}
		// Other mappings, such as hostvars, evaluate what is read from them.
		dict, _ := v.(*value.Dict)
		member, _ := dict.Get(key)
		v = f.follow(member)
	}
	return v
}

func (f *follower) variable(name string) any {
	v, _ := f.vars.Var(name)
	return f.follow(v)
}
