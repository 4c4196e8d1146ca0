package credential

import (
	"regexp"

	"github.com/drover/drover/internal/decode"
	"github.com/drover/drover/internal/jinja"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/value"
)

// passwordVars are the variables that hold a target's passwords.
var passwordVars = [...]string{
	"ansible_password", "ansible_ssh_pass", "ansible_ssh_password",
	"ansible_private_key", "ansible_ssh_private_key",
	"ansible_private_key_passphrase", "ansible_ssh_private_key_passphrase",
	"ansible_become_password", "ansible_become_pass", "ansible_sudo_pass", "ansible_su_pass", "ansible_doas_pass",
}

// AddWritten adds the passwords that vars hold as plain values.
func AddWritten(secrets *secret.Set, vars jinja.Vars) {
	for _, name := range passwordVars {
		switch v, _ := vars.Var(name); v.(type) {
		case string, int, float64:
			secrets.Add(decode.Text(v))
		}
	}
}

// AddReferred is [AddWritten] that also opens vaults, and follows a template that
// only names another variable. It evaluates no other: a lookup could run a program.
func AddReferred(secrets *secret.Set, vars jinja.Vars) {
	for _, name := range passwordVars {
		v, _ := vars.Var(name)
		switch v := followed(vars, v).(type) {
		case string, int, float64:
			secrets.Add(decode.Text(v))
		case value.Secret:
			// If it does not open, the task that needs it will say so.
			if plain, err := v.Reveal(); err == nil {
				secrets.Add(plain)
			}
		}
	}
}

var reference = regexp.MustCompile(`^\{\{\s*(\w+)\s*\}\}$`)

// followed returns what v stands for, if it is a template such as "{{ vault_password }}".
func followed(vars jinja.Vars, v any) any {
	const maxSteps = 8 // variables may name each other in a circle
	for range maxSteps {
		template, ok := v.(*jinja.Template)
		if !ok {
			break
		}
		match := reference.FindStringSubmatch(template.Source())
		if match == nil {
			break
		}
		v, _ = vars.Var(match[1])
	}
	return v
}
