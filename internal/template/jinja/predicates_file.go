package jinja

import (
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
)

// fileTests look at the controller's files.
func fileTests() table {
	anyMode := func(fs.FileMode) bool { return true }
	directory := modeTest(files.Tree.Stat, fs.FileMode.IsDir)
	file := modeTest(files.Tree.Stat, fs.FileMode.IsRegular)
	link := modeTest(files.Tree.Lstat, isLink)
	absolute := onPath(path.IsAbs)
	mount := outside(onPath(isMount))
	same := outside(def("f2", isSameFile))
	return table{
		"directory": directory, "is_dir": directory, "file": file, "is_file": file, "link": link, "is_link": link,
		"abs": absolute, "is_abs": absolute, "mount": mount, "is_mount": mount, "same_file": same, "is_same_file": same,
		"exists":       modeTest(files.Tree.Stat, anyMode),
		"link_exists":  modeTest(files.Tree.Lstat, anyMode),
		"vaulted_file": outside(def("", isVaultedFile)),
	}
}

func modeTest(stat func(files.Tree, string) (fs.FileInfo, error), test func(fs.FileMode) bool) *builtin {
	return outside(def("", func(c *call) any {
		info, err := stat(c.Env.Files, asString(c.self))
		return err == nil && test(info.Mode())
	}))
}

func isLink(mode fs.FileMode) bool { return mode&fs.ModeSymlink != 0 }

func isSameFile(c *call) any {
	a := asString(c.self)
	b := asString(c.arg("f2"))
	// The files of an fs.FS have no identity but their names.
	return os.SameFile(must(c.Env.Files.Stat(a)), must(c.Env.Files.Stat(b))) || !c.Env.Files.OnDisk(a) && path.Clean(a) == path.Clean(b)
}

func isMount(p string) bool {
	info, err := os.Lstat(p)
	if err != nil || isLink(info.Mode()) {
		return false
	}
	parent, err := os.Stat(p + "/..")
	return err == nil && (os.SameFile(info, parent) || device(info) != device(parent))
}

func isVaultedFile(c *call) any {
	f := must(c.Env.Files.Open(asString(c.self)))
	defer f.Close()
	return vault.IsEncrypted(must(io.ReadAll(io.LimitReader(f, 64))))
}
