// Package files reads the controller's files, from disk or from an fs.FS, and
// finds them the way Ansible does.
package files

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// MountPoint is where a mounted fs.FS appears. Playbooks build paths from
// playbook_dir and role_path, so embedded files need absolute names too.
const MountPoint = "/drover-fs"

// Tree is the controller's disk, with Mount (if any) laid over MountPoint.
// Names are absolute or relative to the working directory, with slashes.
type Tree struct{ Mount fs.FS }

// Abs returns the clean absolute form of name, with a leading ~ expanded.
func (Tree) Abs(name string) string {
	name = ExpandHome(name)
	if !IsAbs(name) {
		if abs, err := filepath.Abs(name); err == nil {
			name = abs
		}
	}
	return path.Clean(filepath.ToSlash(name))
}

// OnDisk reports whether name lies outside the mounted file system.
func (t Tree) OnDisk(name string) bool {
	_, mounted := t.mounted(name)
	return !mounted
}

// Split returns a file system that holds name, and its name there.
func (t Tree) Split(name string) (fs.FS, string) {
	if inner, ok := t.mounted(name); ok {
		return t.Mount, inner
	}
	name = t.Abs(name)
	root := filepath.VolumeName(name) + "/"
	if name == root {
		return os.DirFS(root), "."
	}
	return os.DirFS(root), name[len(root):]
}

// ReadDir lists a folder, sorted by name.
func (t Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	if inner, ok := t.mounted(name); ok {
		return fs.ReadDir(t.Mount, inner)
	}
	return os.ReadDir(name)
}

// Stat describes name, following links.
func (t Tree) Stat(name string) (fs.FileInfo, error) {
	if inner, ok := t.mounted(name); ok {
		return fs.Stat(t.Mount, inner)
	}
	return os.Stat(name)
}

// Lstat describes name, which may be a link.
func (t Tree) Lstat(name string) (fs.FileInfo, error) {
	if inner, ok := t.mounted(name); ok {
		return fs.Lstat(t.Mount, inner)
	}
	return os.Lstat(name)
}

// IsDir reports whether name is a folder.
func (t Tree) IsDir(name string) bool {
	info, err := t.Stat(name)
	return err == nil && info.IsDir()
}

// IsFile reports whether name exists and is not a folder.
func (t Tree) IsFile(name string) bool {
	info, err := t.Stat(name)
	return err == nil && !info.IsDir()
}

func (t Tree) mounted(name string) (string, bool) {
	if t.Mount == nil {
		return "", false
	}
	name = path.Clean(name)
	if name == MountPoint {
		return ".", true
	}
	return strings.CutPrefix(name, MountPoint+"/")
}

// IsAbs reports whether name is absolute, on this system or under MountPoint.
func IsAbs(name string) bool { return path.IsAbs(name) || filepath.IsAbs(name) }

// ExpandHome replaces a leading ~ with the controller user's home folder.
func ExpandHome(name string) string {
	if name != "~" && !strings.HasPrefix(name, "~/") {
		return name
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return name
	}
	return filepath.ToSlash(home) + name[1:]
}

// Search is where one task looks for files. The zero value looks in the
// working directory.
type Search struct {
	Tree
	// Dirs lists folders, nearest first: the task's role, the roles that need
	// it, the task file's folder, the playbook's folder.
	Dirs []string
}

// Candidates lists where name may be, in order. kind is the conventional
// subfolder: "files", "templates" or "vars".
func (s Search) Candidates(kind, name string) []string {
	if name = ExpandHome(name); IsAbs(name) || len(s.Dirs) == 0 {
		return []string{s.Abs(name)}
	}
	var list []string
	for _, dir := range s.Dirs {
		for _, p := range []string{path.Join(dir, kind, name), path.Join(dir, name)} {
			if !slices.Contains(list, p) {
				list = append(list, p)
			}
		}
	}
	return list
}

// Find returns the first candidate that exists. Its error wraps fs.ErrNotExist.
func (s Search) Find(kind, name string) (string, error) {
	candidates := s.Candidates(kind, name)
	for _, p := range candidates {
		if _, err := s.Stat(p); err == nil {
			return p, nil
		}
	}
	return "", fmt.Errorf("Could not find or access '%s' on the controller (searched %s): %w",
		name, strings.Join(candidates, ", "), fs.ErrNotExist)
}
