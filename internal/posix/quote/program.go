package quote

import (
	"regexp"
	"strings"
)

var plainName = regexp.MustCompile(`^[\pL\pN_./+:@,-]*$`)

// IsPlain reports whether a setting that names a program can mean nothing but that one name.
func IsPlain(setting string) bool { return plainName.MatchString(setting) }

// Program returns shell text that runs a setting such as "sudo su -" with args,
// and then ends the shell. The setting is shell text, unless all of it names a program.
func Program(setting string, args ...string) string {
	setting = strings.TrimSpace(setting)
	if IsPlain(setting) {
		return "exec " + Word(setting) + " " + Words(args...)
	}
	// Under eval, a mistake in the setting's syntax does not keep earlier text from running.
	return "set -- " + Words(args...) + "; " +
		"command -v " + Word(setting) + " >/dev/null 2>&1 && exec " + Word(setting) + ` "$@"; ` +
		"eval " + Word(setting+` "$@"`) + "; exit"
}
