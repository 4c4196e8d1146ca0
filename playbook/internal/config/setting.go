package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/format/ini"
	"github.com/drover/drover/internal/format/kv"
)

// setting is a value as written. Its text is empty if it is absent.
type setting struct {
	text   string
	origin string // for messages
	base   string // the folder that relative paths start from
}

// find returns the first that is set of names, each a section.option or a
// variable's name after ANSIBLE_, or the whole name of one of drover's variables.
func (r *reader) find(names ...string) setting {
	for _, name := range names {
		if s := r.lookUp(name); s.text != "" {
			return s
		}
	}
	return setting{}
}

func (r *reader) lookUp(name string) setting {
	section, key, inFile := strings.Cut(name, ".")
	if !inFile {
		if !strings.HasPrefix(name, "DROVER_") {
			name = "ANSIBLE_" + name
		}
		return setting{text: r.getenv(name), origin: name, base: r.dir}
	}
	options := r.file.Options(section)
	i := ini.Index(options, key)
	if i < 0 {
		return setting{}
	}
	// Ansible takes a relative path in the file from the file's folder.
	return setting{text: kv.Unquote(options[i].Value), origin: r.File + ": " + key, base: filepath.Dir(r.File)}
}

func (s setting) list(separator string) (items []string) {
	for item := range strings.SplitSeq(s.text, separator) {
		item = kv.Unquote(strings.TrimSpace(item))
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (r *reader) refuse(s setting, want string) {
	r.errs = append(r.errs, fmt.Errorf("%s must be %s, not %q", s.origin, want, s.text))
}

func (r *reader) path(s setting) string {
	if s.text == "" {
		return ""
	}
	return r.abs(s.base, strings.ReplaceAll(s.text, "{{CWD}}", r.dir))
}

func (r *reader) paths(s setting, separator string) []string {
	names := s.list(separator)
	for i, name := range names {
		names[i] = r.path(setting{text: name, base: s.base})
	}
	return names
}

// searchPath returns the folders that s lists, or else folder in Ansible's two homes, and more.
func (r *reader) searchPath(s setting, folder string, more ...string) []string {
	if s.text != "" {
		return r.paths(s, string(os.PathListSeparator))
	}
	home := cmp.Or(r.path(r.find("HOME", "defaults.home")), r.abs(r.dir, "~/.ansible"))
	return append([]string{home + "/" + folder, "/usr/share/ansible/" + folder}, more...)
}

func (r *reader) integer(s setting, least int) int {
	n, err := strconv.Atoi(s.text)
	if s.text != "" && (err != nil || n < least) {
		r.refuse(s, fmt.Sprintf("an integer of at least %d", least))
	}
	return n
}

func (r *reader) seconds(s setting) time.Duration {
	return time.Duration(r.integer(s, 0)) * time.Second
}

func (r *reader) choice(s setting, choices ...string) string {
	if s.text != "" && !slices.Contains(choices, s.text) {
		r.refuse(s, "one of "+strings.Join(choices, ", "))
	}
	return s.text
}

func (r *reader) boolean(s setting, absent bool) bool {
	if s.text == "" {
		return absent
	}
	s.text = normalize(s.text)
	return r.choice(s, "true", "false") == "true"
}

// normalize gives every spelling of a boolean one form. A remark after it is
// dropped: Ansible would read "True # why" as false.
func normalize(text string) string {
	word, _, _ := strings.Cut(text, "#")
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "true", "yes", "on", "1", "y", "t":
		return "true"
	case "false", "no", "off", "0", "n", "f":
		return "false"
	}
	return text
}
