package unpack

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/format/glob"
)

// tarOptions are what ExtraOpts ask for.
type tarOptions struct {
	strip            int
	include, exclude []string
	// unanchored lets include match below the top. flatten drops a zip file's directories.
	unanchored, flatten bool
	ownOwner            bool
	// exactModes, if not nil, overrides the rule that only root ignores its umask.
	exactModes *bool
}

func (j *unpacking) parseOptions() (o tarOptions, err error) {
	o.include = slices.Clone(j.Include)
	o.exclude = slices.Clone(j.Exclude)
	for rest := j.ExtraOpts; len(rest) > 0; rest = rest[1:] {
		name, arg, joined := strings.Cut(rest[0], "=")
		if (name == "--exclude" || name == "--strip" || name == "--strip-components") && !joined && len(rest) > 1 {
			arg = rest[1]
			rest = rest[1:]
		}
		switch name {
		case "--strip-components", "--strip":
			if o.strip, err = strconv.Atoi(arg); err != nil || o.strip < 0 {
				return o, fmt.Errorf("extra_opts: %s needs a number, not %q", name, arg)
			}
		case "--exclude":
			o.exclude = append(o.exclude, arg)
		case "--wildcards", "": // Names are globs in any case.
		case "--no-anchored":
			o.unanchored = true
		case "--no-same-owner":
			o.ownOwner = true
		case "--no-same-permissions", "--preserve-permissions", "--same-permissions", "-p":
			o.exactModes = new(name != "--no-same-permissions")
		case "-j":
			o.flatten = true
		default:
			if strings.HasPrefix(name, "-") {
				return o, option.Refuse(actionName, "extra_opts", "the option "+name+" is not implemented")
			}
			o.include = append(o.include, rest[0])
		}
	}
	return o, nil
}

// An entry is something that is to be below Dest.
type entry struct {
	archive.Member
	// name is clean and relative, and "." for Dest.
	name string
	// implied marks a directory that the archive does not list.
	implied bool
	// original is the entry that this is a hard link to.
	original *entry
	found    *remote.File
	// place is the path to change, which below Dest passes through no link.
	place string
	// piece is the file in the workshop that has its content, if there is one.
	piece string
	// rewritten reports that the file is to be replaced.
	rewritten bool
}

// names reports whether a pattern of the options means the member of that name.
// If unanchored, it may begin at any directory of a tar file.
func (j *unpacking) names(pattern, name string, unanchored bool) bool {
	if j.format == archive.Zip {
		return glob.Match(pattern, name)
	}
	// To tar, naming a directory names all that it holds, and a pattern is also a plain name.
	pattern = path.Clean(pattern) + "/"
	name += "/"
	if unanchored {
		return glob.Match("*/"+pattern+"*", "/"+name) || strings.Contains("/"+name, "/"+pattern)
	}
	leads := func(name string) bool { return glob.Match(pattern+"*", name) || strings.HasPrefix(name, pattern) }
	return leads(name) || leads(strings.TrimPrefix(name, "./"))
}

// filter drops the members that the options leave out.
func (j *unpacking) filter(members []archive.Member) (kept []archive.Member, err error) {
	used := make([]bool, len(j.opts.include))
	for _, member := range members {
		included := len(j.opts.include) == 0
		for i, pattern := range j.opts.include {
			if j.names(pattern, member.Name, j.opts.unanchored) {
				used[i] = true
				included = true
			}
		}
		excludes := func(pattern string) bool { return j.names(pattern, member.Name, true) }
		if included && !slices.ContainsFunc(j.opts.exclude, excludes) {
			kept = append(kept, member)
		}
	}
	if i := slices.Index(used, false); i >= 0 {
		return nil, fmt.Errorf("%s: Not found in archive", j.opts.include[i])
	}
	return kept, nil
}

// rename returns where a member goes within Dest, or "" if nothing is left of its name.
func (j *unpacking) rename(name string) (string, error) {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
	if slices.Contains(parts, "..") || strings.Contains(name, "\x00") {
		return "", fmt.Errorf("the member %q would lie outside the destination", name)
	}
	skip := j.opts.strip
	if j.opts.flatten {
		skip = max(len(parts)-1, 0)
	}
	return strings.Join(parts[min(skip, len(parts)):], "/"), nil
}

// choose turns members into entries. Of those with one name, the last counts.
func (j *unpacking) choose(members []archive.Member) error {
	if zipped := j.format == archive.Zip; zipped && j.opts.strip > 0 || !zipped && j.opts.flatten {
		return option.Refuse(actionName, "extra_opts", "--strip-components is for tar files, and -j for zip files")
	}
	members, err := j.filter(members)
	byName := map[string]*entry{}
	for i := 0; i < len(members) && err == nil; i++ {
		m := members[i]
		var name string
		if name, err = j.rename(m.Name); err != nil || j.opts.flatten && m.Mode.IsDir() {
			continue
		}
		if name == "" { // Dest stands in for what is stripped, and so gets the task's owner and mode.
			if j.opts.strip > 0 && byName["."] == nil {
				err = j.addEntry(byName, impliedDirectory("."))
			}
			continue
		}
		j.listed = append(j.listed, name)
		if m.Mode.IsDir() {
			j.listed[len(j.listed)-1] += "/"
		}
		err = j.addEntry(byName, &entry{Member: m, name: path.Clean(name)})
	}
	return err
}

func impliedDirectory(name string) *entry {
	return &entry{name: name, implied: true, Member: archive.Member{Mode: fs.ModeDir | 0o777, Plain: true}}
}

func (j *unpacking) addEntry(byName map[string]*entry, e *entry) error {
	if err := j.checkEntry(byName, e); err != nil {
		return err
	}
	if dir := path.Dir(e.name); dir != "." {
		if parent := byName[dir]; parent == nil {
			if err := j.addEntry(byName, impliedDirectory(dir)); err != nil {
				return err
			}
		} else if !parent.Mode.IsDir() {
			return fmt.Errorf("the member %q lies below %q, which is not a directory", e.name, dir)
		}
	}
	switch old := byName[e.name]; {
	case old == nil:
		byName[e.name] = e
		j.entries = append(j.entries, e)
	case e.original != nil && e.original == cmp.Or(old.original, old): // tar was given the same file twice.
	case old.Mode.Type() != e.Mode.Type() || e.original != nil:
		return fmt.Errorf("the archive holds %q twice, as different kinds of file", e.name)
	default:
		*old = *e
	}
	return nil
}

// checkEntry refuses what cannot be made, and finds a hard link's original.
func (j *unpacking) checkEntry(byName map[string]*entry, e *entry) error {
	switch {
	case e.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return option.Refuse(actionName, "src", fmt.Sprintf("the member %q is a device or a pipe", e.name))
	case e.name == "." && !e.Mode.IsDir(), e.Mode&fs.ModeSymlink != 0 && e.Link == "":
		return fmt.Errorf("the member %q is malformed", e.Name)
	case e.Link == "" || !e.Mode.IsRegular():
		return nil
	}
	name, err := j.rename(e.Link)
	original := byName[path.Clean(name)]
	switch {
	case err != nil:
		return err
	case original == nil || original.Mode.IsDir():
		return fmt.Errorf("the member %q is a hard link to %q, which is not a file that is unpacked", e.name, e.Link)
	case !original.Mode.IsRegular():
		e.Member = original.Member
	case original.original != nil:
		e.original = original.original
	default:
		e.original = original
	}
	return nil
}
