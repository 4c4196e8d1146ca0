package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/glob"
	"github.com/drover/drover/internal/value"
)

// read finds a file and returns its content, decrypted if it is a vault.
func (r *Request) read(name string) ([]byte, error) {
	name, err := r.Files.Find("files", name)
	if err != nil {
		return nil, err
	}
	data, err := r.readFound(name)
	if err != nil {
		return nil, err
	}
	return r.decrypted(name, data)
}

func (r *Request) readFound(name string) ([]byte, error) {
	if info, err := r.Files.Stat(name); err == nil {
		if err := r.Call.Reserve(int(min(info.Size(), maxInput))); err != nil {
			return nil, err
		}
	}
	return r.Files.ReadLimited(name, maxInput)
}

func (r *Request) decrypted(name string, data []byte) ([]byte, error) {
	data, err := r.Keys.Open(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

func file(r *Request, o *options) ([]any, error) {
	return r.eachText(func(name string) ([]any, error) {
		data, err := r.read(name)
		text := string(data)
		if o.flag("lstrip", false) {
			text = strings.TrimLeftFunc(text, unicode.IsSpace)
		}
		if o.flag("rstrip", true) {
			text = strings.TrimRightFunc(text, unicode.IsSpace)
		}
		return []any{text}, err
	})
}

func unvault(r *Request, _ *options) ([]any, error) {
	return r.eachText(func(name string) ([]any, error) {
		data, err := r.read(name)
		return []any{string(data)}, err
	})
}

// fileGlob gives the files of the nearest folder that has a match. As in
// Ansible, only the last part of a term is a pattern.
func fileGlob(r *Request, _ *options) ([]any, error) {
	return r.eachText(func(term string) ([]any, error) {
		dir, pattern := path.Split(term)
		for _, candidate := range r.Files.Candidates("files", cmp.Or(dir, ".")) {
			if r.Files.IsDir(candidate) {
				if found, err := matchingFiles(r.Files.Tree, candidate, pattern); len(found) > 0 || err != nil {
					return found, err
				}
			}
		}
		return nil, nil
	})
}

func matchingFiles(tree files.Tree, dir, pattern string) (found []any, err error) {
	entries, err := tree.ReadDir(dir)
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		if glob.MatchPath(pattern, e.Name()) && tree.IsFile(name) {
			found = append(found, name)
		}
	}
	return found, err
}

func firstFound(r *Request, o *options) ([]any, error) {
	names, o := firstFoundNames(r.Terms, o)
	for _, name := range names {
		if found, err := r.Files.Find(r.Kind, name); err == nil {
			return []any{found}, nil
		}
	}
	if o.flag("skip", false) {
		return nil, nil
	}
	return nil, errors.New("No file was found when using first_found; tried: " + strings.Join(names, ", "))
}

// firstFoundNames returns the names to try, and the options in force after the last
// term. A dictionary replaces all options, also for the plain names that follow it.
func firstFoundNames(terms []any, o *options) (names []string, _ *options) {
	if len(terms) == 0 {
		return candidateNames(o), o
	}
	for _, term := range flatten(terms, true) {
		if d, ok := term.(*value.Dict); ok {
			o = o.only(d)
		} else {
			o = o.with(value.NewDict("files", term))
		}
		names = append(names, candidateNames(o)...)
	}
	return names, o
}

func candidateNames(o *options) []string {
	names, dirs := o.split("files", ",;"), o.split("paths", ",:;")
	if len(dirs) == 0 {
		return names
	}
	var joined []string
	for _, dir := range dirs {
		for _, name := range names {
			if !files.IsAbs(name) {
				name = path.Join(dir, name)
			}
			joined = append(joined, name)
		}
	}
	return joined
}
