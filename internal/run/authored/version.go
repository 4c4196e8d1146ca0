package authored

import (
	"regexp"
	"strconv"

	"github.com/drover/drover/internal/value"
)

// ReferenceVersion is the release of ansible-core that drover follows.
const ReferenceVersion = "2.20.3"

var versionForm = regexp.MustCompile(`^(\d{1,9})\.(\d{1,9})\.(\d{1,9})$`)

// VersionVar returns ansible_version for a version such as 2.18.1, or false if the text is none.
func VersionVar(text string) (*value.Dict, bool) {
	parts := versionForm.FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	version := value.NewDict("string", text, "full", text)
	for i, name := range []string{"major", "minor", "revision"} {
		number, _ := strconv.Atoi(parts[i+1]) // The form admits only numbers.
		version.Set(name, number)
	}
	return version, true
}
