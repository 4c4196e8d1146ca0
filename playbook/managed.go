package playbook

import (
	"regexp"

	"github.com/drover/drover/internal/template/jinja"
)

var managedField = regexp.MustCompile(`\{\{|\}\}|\{(file|uid|host)\}|%[-_^0]?[A-Za-z%]`)

// managedTemplate turns the ansible_managed setting into a template. The setting
// has {file}, {uid} and {host}, strftime's directives for the time at which the
// template file last changed, and doubled braces for single ones.
func managedTemplate(setting string) *jinja.Template {
	src := managedField.ReplaceAllStringFunc(setting, func(field string) string {
		switch field {
		case "{{", "}}":
			return field[:1]
		case "{file}":
			return "{{ template_path }}"
		case "{uid}":
			return "{{ template_uid }}"
		case "{host}":
			return "{{ template_host }}"
		}
		return "{{ template_mtime.strftime('" + field + "') }}"
	})
	// The empty slice leaves it undefined outside template files, as in Ansible.
	return jinja.NewTemplate("{{ template_path[:0] }}"+src, jinja.Pos{File: "the ansible_managed setting"})
}
