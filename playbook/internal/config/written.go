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
	"github.com/drover/drover/internal/run/setting"
)

// written is a setting's value as it was written. It is zero if there is none.
type written struct {
	text   string
	origin string // for messages
	base   string // the folder that relative paths start from
}

// isSet is true also of an empty value in the file, which cancels those of weaker names.
func (s written) isSet() bool { return s.origin != "" }

// base returns the value of one of setting.Base.
func (r *reader) base(name string) written { return r.find(setting.Base.Find(name)) }

// own returns the value of one of drover's own settings.
func (r *reader) own(variable, place string) written {
	return r.find(&setting.Setting{Env: []string{variable}, Ini: []string{place}})
}

// find returns the value from the strongest source that gives one.
func (r *reader) find(s *setting.Setting) written {
	for _, name := range s.Env {
		if text := r.getenv(name); text != "" {
			return written{text: text, origin: name, base: r.dir}
		}
	}
	for _, place := range s.Ini {
		section, key, _ := strings.Cut(place, ".")
		options := r.file.Options(section)
		if i := ini.Index(options, key); i >= 0 {
			// Ansible takes a relative path in the file from the file's folder.
			return written{text: kv.Unquote(options[i].Value), origin: r.File + ": " + key, base: filepath.Dir(r.File)}
		}
	}
	return written{}
}

func (s written) list(separator string) (items []string) {
	for item := range strings.SplitSeq(s.text, separator) {
		item = kv.Unquote(strings.TrimSpace(item))
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (r *reader) refuse(s written, want string) {
	r.errs = append(r.errs, fmt.Errorf("%s must be %s, not %q", s.origin, want, s.text))
}

func (r *reader) warn(s written, format string, args ...any) {
	r.Warnings = append(r.Warnings, s.origin+": "+fmt.Sprintf(format, args...))
}

func (r *reader) path(s written) string {
	if s.text == "" {
		return ""
	}
	return r.abs(s.base, strings.ReplaceAll(s.text, "{{CWD}}", r.dir))
}

func (r *reader) paths(s written, separator string) []string {
	names := s.list(separator)
	for i, name := range names {
		names[i] = r.path(written{text: name, base: s.base})
	}
	return names
}

// searchPath returns the folders that s lists, or else folder in Ansible's two homes, and more.
func (r *reader) searchPath(s written, folder string, more ...string) []string {
	if s.text != "" {
		return r.paths(s, string(os.PathListSeparator))
	}
	home := cmp.Or(r.path(r.base("ANSIBLE_HOME")), r.abs(r.dir, "~/.ansible"))
	return append([]string{home + "/" + folder, "/usr/share/ansible/" + folder}, more...)
}

func (r *reader) integer(s written, least int) int {
	n, err := strconv.Atoi(s.text)
	if s.text != "" && (err != nil || n < least) {
		r.refuse(s, fmt.Sprintf("an integer of at least %d", least))
	}
	return n
}

func (r *reader) seconds(s written) time.Duration {
	return time.Duration(r.integer(s, 0)) * time.Second
}

func (r *reader) choice(s written, choices ...string) string {
	if s.text != "" && !slices.Contains(choices, s.text) {
		r.refuse(s, "one of "+strings.Join(choices, ", "))
	}
	return s.text
}

func (r *reader) boolean(s written, absent bool) bool {
	if s.text == "" {
		return absent
	}
	on, ok := setting.Bool(s.text)
	if !ok {
		r.refuse(s, "one of true, false")
	}
	return on
}
