package machine

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/run/ability"
)

// kernelFiles returns each parameter as it is at boot.
func kernelFiles() (files []File) {
	text, _ := imageFiles.ReadFile("image/sysctl.conf") // It is embedded.
	for _, s := range sysctlSettings(string(text)) {
		devices := []string{"all", "default", "lo", "eth0"}
		if !strings.Contains(s.name, "*") {
			devices = devices[:1]
		}
		for _, device := range devices {
			files = append(files, File{Path: parameterFile(strings.Replace(s.name, "*", device, 1)), Content: s.value + "\n"})
		}
	}
	return files
}

// parameterFile follows sysctl, for which dots and slashes swap places unless a slash comes first.
func parameterFile(name string) string {
	if i := strings.IndexAny(name, "./"); i >= 0 && name[i] == '.' {
		name = strings.NewReplacer(".", "/", "/", ".").Replace(name)
	}
	return "/proc/sys" + path.Clean("/"+name)
}

// parameter returns a value, and whether the kernel has that parameter.
func (t *turn) parameter(name string) (string, bool) {
	text, err := t.root.ReadFile(parameterFile(name))
	return strings.TrimSpace(text), err == nil
}

// ReadKernelParameter implements [ability.KernelParameters].
func (s Session) ReadKernelParameter(ctx context.Context, name string) (string, error) {
	t, err := s.begin(ctx)
	if err != nil {
		return "", err
	}
	defer t.end()
	value, _ := t.parameter(name)
	return value, nil
}

// SetKernelParameter implements [ability.KernelParameters].
func (s Session) SetKernelParameter(ctx context.Context, name, value string, ignoreUnknown bool) error {
	t, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer t.end()
	return t.setParameter(name, value, ignoreUnknown)
}

var numbers = regexp.MustCompile(`^(\s*(-?\d+|0x[[:xdigit:]]+)\b)+\s*$`)

func (t *turn) setParameter(name, value string, ignoreUnknown bool) error {
	was, known := t.parameter(name)
	switch {
	case !known && ignoreUnknown:
		return nil
	case !known:
		return reject(1, "sysctl: cannot stat %s: No such file or directory", parameterFile(name))
	case !t.user.IsRoot():
		return reject(1, "sysctl: permission denied on key %q", name)
	case numbers.MatchString(was) && !numbers.MatchString(value):
		return reject(1, "sysctl: setting key %q: Invalid argument", name)
	case numbers.MatchString(was):
		value = strings.Join(strings.Fields(value), "\t")
	}
	if value != was {
		t.record("sysctl", name)
	}
	return t.root.WriteFile(parameterFile(name), value+"\n", remote.Attrs{})
}

// LoadKernelParameters implements [ability.KernelParameters].
func (s Session) LoadKernelParameters(ctx context.Context, file string, ignoreUnknown bool) error {
	t, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer t.end()
	return t.loadParameters(file, ignoreUnknown)
}

func (t *turn) loadParameters(file string, ignoreUnknown bool) error {
	text, err := t.own().ReadFile(file)
	if err != nil {
		return reject(1, "sysctl: cannot open %q: No such file or directory", file)
	}
	all := &ability.Rejection{Status: 1}
	for _, s := range sysctlSettings(text) {
		name, mayFail := strings.CutPrefix(s.name, "-")
		err := t.setParameter(name, s.value, ignoreUnknown)
		if _, known := t.parameter(name); known && err == nil {
			all.Stdout += name + " = " + s.value + "\n"
		}
		if rejection, rejected := errors.AsType[*ability.Rejection](err); rejected && !mayFail {
			all.Stderr += rejection.Stderr
		} else if err != nil && !rejected {
			return err
		}
	}
	if all.Stderr != "" {
		return all
	}
	return nil
}

type sysctlSetting struct{ name, value string }

// sysctlSettings reads the format of sysctl.conf.
func sysctlSettings(text string) (settings []sysctlSetting) {
	for line := range strings.Lines(text) {
		name, value, isSetting := strings.Cut(strings.TrimSpace(line), "=")
		if isSetting && name != "" && !slices.Contains([]byte("#;"), name[0]) {
			settings = append(settings, sysctlSetting{strings.TrimSpace(name), strings.TrimSpace(value)})
		}
	}
	return settings
}
