package jinja

import (
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/drover/drover/internal/vault"
)

// fileTests look at the controller's files.
func fileTests() table {
	directory := onPath(func(p string) bool { return hasMode(os.Stat, p, fs.FileMode.IsDir) })
	file, link, absolute, mount := onPath(isFile), onPath(isLink), onPath(path.IsAbs), onPath(isMount)
	anyMode := func(fs.FileMode) bool { return true }
	sameFile := def("f2", func(c *call) any {
		return os.SameFile(must(os.Stat(asString(c.self))), must(os.Stat(asString(c.arg("f2")))))
	})
	return table{
		"directory": directory, "is_dir": directory, "file": file, "is_file": file, "link": link, "is_link": link,
		"abs": absolute, "is_abs": absolute, "mount": mount, "is_mount": mount, "same_file": sameFile, "is_same_file": sameFile,
		"exists":       onPath(func(p string) bool { return hasMode(os.Stat, p, anyMode) }),
		"link_exists":  onPath(func(p string) bool { return hasMode(os.Lstat, p, anyMode) }),
		"vaulted_file": onPath(isVaultedFile),
	}
}

func hasMode(stat func(string) (fs.FileInfo, error), p string, test func(fs.FileMode) bool) bool {
	info, err := stat(p)
	return err == nil && test(info.Mode())
}

func isFile(p string) bool { return hasMode(os.Stat, p, fs.FileMode.IsRegular) }

func isLink(p string) bool {
	return hasMode(os.Lstat, p, func(m fs.FileMode) bool { return m&fs.ModeSymlink != 0 })
}

func isMount(p string) bool {
	info, err := os.Lstat(p)
	if err != nil || isLink(p) {
		return false
	}
	parent, err := os.Stat(p + "/..")
	return err == nil && (os.SameFile(info, parent) || device(info) != device(parent))
}

func isVaultedFile(p string) bool {
	f := must(os.Open(p))
	defer f.Close()
	return vault.IsEncrypted(must(io.ReadAll(io.LimitReader(f, 64))))
}
