package helper

import (
	"embed"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/drover/drover/internal/controller/files"
)

// This file has the helper's private folder, and the paths that it is told of.

//go:embed drover_*.py
var sources embed.FS

// makeFolder makes the helper's private folder, unless an earlier helper of the run has left it.
func (h *helper) makeFolder() (err error) {
	mount := h.project.Installed.Tree.Mount
	if h.dir == "" {
		if h.dir, err = os.MkdirTemp("", "drover-python-"); err != nil {
			return err
		}
		if mount != nil {
			h.mirror = filepath.Join(h.dir, "files")
		}
	} else {
		if _, err := os.Stat(h.dir); err == nil {
			return nil
		}
		if err := os.Mkdir(h.dir, 0o700); err != nil {
			return err
		}
	}
	err = errors.Join(os.CopyFS(h.dir, sources), os.WriteFile(filepath.Join(h.dir, "empty.cfg"), nil, 0o600))
	if mount != nil && err == nil {
		err = os.CopyFS(h.mirror, mount)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(h.dir))
	}
	return nil
}

// environment has Ansible look where drover does, and write only in the helper's folder.
func (h *helper) environment() []string {
	list := func(dirs []string) string {
		// An empty variable would bring back Ansible's default folders.
		onDisk := []string{filepath.Join(h.dir, "nothing")}
		for _, dir := range dirs {
			onDisk = append(onDisk, h.toDisk(dir))
		}
		return strings.Join(onDisk, string(filepath.ListSeparator))
	}
	config := h.project.ConfigFile
	if config == "" {
		config = filepath.Join(h.dir, "empty.cfg")
	}
	env := []string{
		"ANSIBLE_CONFIG=" + config,
		"ANSIBLE_LOCAL_TEMP=" + h.dir,
		"ANSIBLE_LOG_PATH=" + os.DevNull,
		"ANSIBLE_COLLECTIONS_PATH=" + list(h.project.Collections),
		"ANSIBLE_LIBRARY=" + list(h.project.Configured[Module]),
	}
	for _, kind := range Kinds {
		env = append(env, "ANSIBLE_"+strings.ToUpper(string(kind))+"_PLUGINS="+list(h.project.Configured[kind]))
	}
	return env
}

// toDisk returns text, with the mirror's path if it starts with a mounted one.
func (h *helper) toDisk(text string) string {
	rest, found := strings.CutPrefix(text, files.MountPoint)
	if h.mirror == "" || !found || rest != "" && rest[0] != '/' {
		return text
	}
	return h.mirror + rest
}

// fromDisk undoes toDisk, wherever in text a plugin has put the path.
func (h *helper) fromDisk(text string) string {
	if h.mirror == "" {
		return text
	}
	return strings.ReplaceAll(text, h.mirror, files.MountPoint)
}
