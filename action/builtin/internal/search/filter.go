package search

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/format/glob"
	"github.com/drover/drover/internal/template/pyre"
)

// A fileTest is one of the conditions that a match meets.
type fileTest func(f *remote.File) (bool, error)

// compile turns the options into tests.
func (j *searcher) compile() error {
	if j.Limit < 0 {
		return fmt.Errorf("limit cannot be %d", j.Limit)
	}
	j.require(j.hasType)
	if !j.Hidden {
		j.require(func(f *remote.File) bool { return !strings.HasPrefix(path.Base(f.Path), ".") })
	}
	return errors.Join(j.compileNames("patterns", j.Patterns, true), j.compileNames("excludes", j.Excludes, false),
		j.compileAge(), j.compileSize(), j.compileMode(), j.compileContains())
}

func (j *searcher) require(test func(*remote.File) bool) {
	j.tests = append(j.tests, func(f *remote.File) (bool, error) { return test(f), nil })
}

func (j *searcher) hasType(f *remote.File) bool {
	switch j.FileType {
	case "any":
		return true
	case "directory":
		return f.IsDir()
	case "link":
		return f.IsLink()
	}
	return f.IsRegular()
}

// compileNames requires that one of the patterns matches, or that none does.
func (j *searcher) compileNames(name string, patterns []string, want bool) (err error) {
	if len(patterns) == 0 {
		return nil
	}
	if !j.UseRegex {
		j.require(func(f *remote.File) bool {
			matches := func(pattern string) bool { return glob.Match(pattern, path.Base(f.Path)) }
			return slices.ContainsFunc(patterns, matches) == want
		})
		return nil
	}
	compiled := make([]*pyre.Regexp, len(patterns))
	for i, pattern := range patterns {
		if compiled[i], err = option.Compile(name, pattern, 0); err != nil {
			return err
		}
	}
	j.tests = append(j.tests, func(f *remote.File) (bool, error) {
		for _, re := range compiled {
			if m, err := re.Match(path.Base(f.Path)); m != nil || err != nil {
				return want, err
			}
		}
		return !want, nil
	})
	return nil
}

// parseBound reads a whole number and an optional unit. The test that it
// returns is "at least that" or, if the number is negative, "at most".
func parseBound(option, text string, units map[byte]float64) (func(float64) bool, error) {
	if text == "" {
		return nil, fmt.Errorf("failed to process %s: it is empty", option)
	}
	digits := strings.ToLower(text)
	unit := 1.0
	if factor, ok := units[digits[len(digits)-1]]; ok {
		digits = digits[:len(digits)-1]
		unit = factor
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("failed to process %s: %q is not a whole number with an optional unit", option, text)
	}
	bound := float64(n) * unit
	return func(x float64) bool { return bound >= 0 && x >= bound || bound < 0 && x <= -bound }, nil
}

func (j *searcher) compileAge() error {
	if j.Age == nil {
		return nil
	}
	fits, err := parseBound("age", *j.Age, map[byte]float64{'s': 1, 'm': 60, 'h': 3600, 'd': 86400, 'w': 7 * 86400})
	j.require(func(f *remote.File) bool {
		stamp := f.Mtime
		switch j.AgeStamp {
		case "atime":
			stamp = f.Atime
		case "ctime":
			stamp = f.Ctime
		}
		return fits(j.now.Sub(stamp).Seconds())
	})
	return err
}

func (j *searcher) compileSize() error {
	if j.Size == nil {
		return nil
	}
	fits, err := parseBound("size", *j.Size, map[byte]float64{'b': 1, 'k': 1 << 10, 'm': 1 << 20, 'g': 1 << 30, 't': 1 << 40})
	j.require(func(f *remote.File) bool { return !f.IsRegular() || fits(float64(f.Size)) })
	return err
}

func (j *searcher) compileMode() error {
	if j.Mode == "" {
		return nil
	}
	want, err := j.Mode.Apply(0, 0)
	j.require(func(f *remote.File) bool {
		if option.OrTrue(j.ExactMode) {
			return f.Mode&^fs.ModeType == want
		}
		return f.Mode&want != 0
	})
	return err
}

func (j *searcher) compileContains() (err error) {
	if j.Contains != nil && (j.FileType == "" || j.FileType == "file") {
		j.contains, err = option.Compile("contains", *j.Contains, 0)
	}
	return err
}
