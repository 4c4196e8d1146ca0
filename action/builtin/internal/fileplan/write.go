package fileplan

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/script"
)

// BackupName has the form of Ansible's, whose first number is a process id.
func BackupName(name string) string {
	return fmt.Sprintf("%s.%d.%s~", name, 1+rand.N(9_999_999), time.Now().Format("2006-01-02@15:04:05"))
}

// Validator splits a validate option into a command's words, in which the target
// expands ~ and variables as for the command action.
func Validator(text string) ([]string, error) {
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "%s") {
		return nil, fmt.Errorf("validate must contain %%s: %s", text)
	}
	argv, err := kv.Split(strings.ReplaceAll(text, "%%", "%"))
	if err != nil {
		return nil, fmt.Errorf("validate: %w", err)
	}
	if !quote.Expands(argv...) {
		return argv, nil
	}
	for i, arg := range argv {
		parts := strings.Split(arg, "%s")
		for j, part := range parts {
			parts[j] = quote.Expanded(part)
		}
		argv[i] = strings.Join(parts, `"$1"`)
	}
	return script.Argv("exec "+strings.Join(argv, " "), "%s"), nil
}
