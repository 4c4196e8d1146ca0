package builtin

import (
	"cmp"
	"context"
	"io/fs"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// Stat describes a path. Its result is a [StatResult].
type Stat struct {
	Path string `arg:"path,required,alias=dest|name"`
	// Follow describes what a link leads to.
	Follow bool
	// GetChecksum, GetMIME and GetAttributes each cost a program on the target. Nil means true.
	GetChecksum   *bool
	GetMIME       *bool `arg:"get_mime,alias=mime|mime_type|mime-type"`
	GetAttributes *bool `arg:"get_attributes,alias=attr|attributes"`
	// ChecksumAlgorithm is sha1 by default.
	ChecksumAlgorithm string `arg:"checksum_algorithm,alias=checksum|checksum_algo,choices=md5|sha1|sha224|sha256|sha384|sha512"`
	// GetSELinuxContext is refused if it is set.
	GetSELinuxContext bool `arg:"get_selinux_context"`
}

// StatResult is what [Stat] registers.
type StatResult struct {
	result.Verdict
	Stat PathInfo `json:"stat"`
}

// PathInfo describes a path that may not exist, in which case only Exists is registered.
type PathInfo struct {
	Exists bool `json:"exists"`
	FileInfo
	// Readable, Writable and Executable say what the task's user may do.
	Readable   bool  `json:"readable"`
	Writable   bool  `json:"writeable"`
	Executable bool  `json:"executable"`
	Blocks     int64 `json:"blocks"`
	BlockSize  int64 `json:"block_size"`
	// LinkTarget is a link's text, and LinkSource is where it leads in the end.
	LinkTarget string `json:"lnk_target,omitempty"`
	LinkSource string `json:"lnk_source,omitempty"`
	// MIMEType and Charset are "unknown" if the target has no file program.
	MIMEType string `json:"mimetype,omitempty"`
	Charset  string `json:"charset,omitempty"`
	// Attributes, AttrFlags and Version are what lsattr says.
	Attributes []string `json:"attributes"`
	AttrFlags  string   `json:"attr_flags"`
	Version    *string  `json:"version"`
}

// FileInfo describes something that exists, for [Stat] and [Find].
type FileInfo struct {
	Path string `json:"path"`
	// Mode is four octal digits.
	Mode  Mode   `json:"mode"`
	Size  int64  `json:"size"`
	UID   int    `json:"uid"`
	GID   int    `json:"gid"`
	Owner string `json:"pw_name,omitempty"`
	Group string `json:"gr_name,omitempty"`
	Inode uint64 `json:"inode"`
	Dev   uint64 `json:"dev"`
	Nlink int    `json:"nlink"`
	// The times are in seconds since 1970.
	Atime    float64 `json:"atime"`
	Mtime    float64 `json:"mtime"`
	Ctime    float64 `json:"ctime"`
	Checksum string  `json:"checksum,omitempty"`

	IsDir  bool `json:"isdir"`
	IsReg  bool `json:"isreg"`
	IsLnk  bool `json:"islnk"`
	IsChr  bool `json:"ischr"`
	IsBlk  bool `json:"isblk"`
	IsFifo bool `json:"isfifo"`
	IsSock bool `json:"issock"`
	IsUID  bool `json:"isuid"`
	IsGID  bool `json:"isgid"`

	// The permission bits.
	Rusr, Wusr, Xusr, Rgrp, Wgrp, Xgrp, Roth, Woth, Xoth bool
}

func fileInfoOf(f *remote.File) FileInfo {
	has := func(bits fs.FileMode) bool { return f.Mode&bits != 0 }
	seconds := func(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }
	mode := remote.ModeOf(f.Mode)
	return FileInfo{
		Path: f.Path, Mode: mode[len(mode)-4:], Size: f.Size, UID: f.UID, GID: f.GID, Owner: f.Owner, Group: f.Group,
		Inode: f.Inode, Dev: f.Device, Nlink: f.Links, Checksum: f.Sum,
		Atime: seconds(f.Atime), Mtime: seconds(f.Mtime), Ctime: seconds(f.Ctime),
		IsDir: f.IsDir(), IsReg: f.IsRegular(), IsLnk: f.IsLink(), IsFifo: has(fs.ModeNamedPipe), IsSock: has(fs.ModeSocket),
		IsChr: has(fs.ModeCharDevice), IsBlk: f.Mode.Type() == fs.ModeDevice, IsUID: has(fs.ModeSetuid), IsGID: has(fs.ModeSetgid),
		Rusr: has(0o400), Wusr: has(0o200), Xusr: has(0o100),
		Rgrp: has(0o040), Wgrp: has(0o020), Xgrp: has(0o010),
		Roth: has(0o004), Woth: has(0o002), Xoth: has(0o001),
	}
}

// Info implements [action.ActionPlugin].
func (Stat) Info() action.Info { return action.Info{Name: "stat", Check: true} }

// Batches implements [action.Batcher].
func (Stat) Batches() bool { return true }

// Returns implements [action.Typed].
func (Stat) Returns() StatResult { return StatResult{} }

// Run implements [action.ActionPlugin].
func (s Stat) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if s.GetSELinuxContext {
		return result.Outcome{}, unsupported(s, "get_selinux_context", "")
	}
	q := remote.Query{Path: s.Path, Expand: true, Follow: s.Follow, MIME: option.OrTrue(s.GetMIME), Flags: option.OrTrue(s.GetAttributes)}
	if option.OrTrue(s.GetChecksum) {
		q.Hash = cmp.Or(s.ChecksumAlgorithm, "sha1")
	}
	absent := result.Outcome{Data: map[string]any{"stat": map[string]any{"exists": false}}}
	if s.Path == "" {
		return absent, nil
	}
	f, err := remote.Stat(ctx, req.Conn, q)
	switch {
	case err != nil && (!f.Exists || f.Readable): // A file that may not be read just has no checksum.
		return result.Outcome{}, err
	case !f.Exists:
		return absent, nil
	}
	stat := value.Of(pathInfoOf(&f, q)).(*value.Dict)
	if !q.Flags {
		for _, key := range []string{"attributes", "attr_flags", "version"} {
			stat.Delete(key)
		}
	}
	return result.Outcome{Data: value.NewDict("stat", stat)}, nil
}

func pathInfoOf(f *remote.File, q remote.Query) PathInfo {
	info := PathInfo{
		Exists: true, FileInfo: fileInfoOf(f), Readable: f.Readable, Writable: f.Writable, Executable: f.Executable,
		Blocks: f.Blocks, BlockSize: f.BlockSize, AttrFlags: f.Flags,
	}
	if f.IsLink() {
		info.LinkTarget = f.Target
		info.LinkSource = f.Resolved
	}
	if q.MIME {
		info.MIMEType = "unknown"
		info.Charset = "unknown"
		if mimeType, charset, ok := strings.Cut(f.MIME, "; charset="); ok {
			info.MIMEType = mimeType
			info.Charset = charset
		}
	}
	if f.Generation != "" {
		info.Version = &f.Generation
	}
	for _, flag := range f.Flags {
		if name := attributeName(flag); name != "" {
			info.Attributes = append(info.Attributes, name)
		}
	}
	return info
}

// attributeName spells out one of chattr's letters.
func attributeName(flag rune) string {
	return map[rune]string{
		'A': "noatime", 'a': "append", 'c': "compressed", 'C': "nocow", 'd': "nodump", 'D': "dirsync",
		'e': "extents", 'E': "encrypted", 'i': "immutable", 'I': "indexed", 'j': "journalled",
		'N': "inline", 's': "zero", 'S': "synchronous", 't': "notail", 'T': "blockroot", 'u': "undelete",
	}[flag]
}
