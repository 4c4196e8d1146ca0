// Package remote has the typed helpers that actions use to work on a target's
// files. They need a POSIX shell there, and the tools that BusyBox also has.
//
// An action looks with [Observe], decides in Go, and then calls [Apply]. Each
// takes any number of paths and, unless there is much content to send, costs one
// round trip. Every path is data: no character in it means anything to a shell.
// A relative path starts at the login's directory. To stream a large file from
// the target, use [connection.Download].
//
// Silence is never taken for an answer: if a tool is missing, fails or is cut
// short, the call fails. The task's environment reaches only validators and the
// expansion of paths.
//
// When the link is lost, the error wraps [connection.ErrUnreachable], and any of
// the changes may have been made.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/batch"
)

// A FileSystem is a Connection that works on its files by itself, such as over SFTP
// or in memory. It gets this package's requests in place of shell scripts. For all
// else, actions still use its Exec. It should be a [connection.Transferer] too.
type FileSystem interface {
	// Files does what [Do] describes. The request has been checked, and no
	// change in it has Validate set. In an IfUnchanged, Exists and a SHA-1 in Sum
	// are all that counts. Files is called concurrently.
	Files(ctx context.Context, req *Request) ([]File, error)
}

// A Request is changes to make, in order, and then paths to look at.
type Request struct {
	Changes []Change
	Queries []Query
}

// A Query asks about one path.
type Query struct {
	Path string
	// Expand replaces a leading ~ and each $NAME that is set on the target.
	Expand bool
	// Follow describes what a symbolic link leads to, not the link.
	Follow bool
	// Read asks for up to this many bytes from the start of a regular file.
	Read int64
	// Hash asks for a regular file's digest: "md5", "sha1", "sha224", "sha256",
	// "sha384" or "sha512".
	Hash string
	// Depth lists a directory down to this many levels, or all if it is negative.
	// The listing passes through links to directories only with Follow. On a
	// target with no find program, the call's error wraps [errors.ErrUnsupported].
	Depth int
	// MIME and Flags ask what file and lsattr say, if the target has them.
	MIME, Flags bool
	// Clock asks for the target's time, by which a file's age is to be judged.
	Clock bool
}

// A File answers a [Query].
type File struct {
	// Path is the query's, after any expansion.
	Path   string
	Exists bool
	// Err says why the path could not be examined or, if it exists, read, hashed
	// or fully listed. A path that is merely absent has none.
	Err error
	// Ancestor is the nearest path above an absent one that does exist.
	Ancestor string
	// Target is the text of the symbolic link at Path, even if it was followed.
	// Resolved is where that link leads in the end.
	Target, Resolved string

	Mode     fs.FileMode
	Size     int64
	UID, GID int
	// Owner and Group are names, or empty if the target has none for the id.
	Owner, Group        string
	Atime, Mtime, Ctime time.Time
	Device, Inode       uint64
	Links               int
	// Blocks counts units of 512 bytes. BlockSize is the size preferred for I/O.
	Blocks, BlockSize int64
	// Readable, Writable and Executable say what the connection's user may do.
	Readable, Writable, Executable bool
	// Umask is that user's, and is set for an absent path too.
	Umask fs.FileMode

	Content []byte
	// Sum is the digest in lower-case hexadecimal.
	Sum string
	// MIME is like "text/plain; charset=us-ascii".
	MIME string
	// Flags are chattr's letters, and Generation is the inode's version.
	Flags, Generation string
	// Now is the target's time just before a path that exists was read or listed.
	Now time.Time
	// Entries are what lies below a listed directory, sorted by path. They have
	// the fields from Mode to BlockSize, and describe links as links.
	Entries []File
}

// IsDir reports whether f exists and is a directory.
func (f *File) IsDir() bool { return f.Exists && f.Mode.IsDir() }

// IsRegular reports whether f exists and is a regular file.
func (f *File) IsRegular() bool { return f.Exists && f.Mode.IsRegular() }

// IsLink reports whether f describes a symbolic link that was not followed.
func (f *File) IsLink() bool { return f.Exists && f.Mode&fs.ModeSymlink != 0 }

// Op is a kind of [Change].
type Op int

// The kinds of change. All but Remove and Rename also set the change's Attrs.
const (
	// Write replaces Path, in one step or not at all, by a file that holds Content,
	// or else a copy of the target's file From, or else nothing. The directory must
	// exist. A link at Path is replaced, not followed. A file that was there
	// passes on its owner, mode, ACL, label and extended attributes, as far as the
	// user and the target's tools allow; where they do not, nobody gains access.
	// A failure or a lost link leaves no temporary file.
	Write Op = iota + 1
	// Mkdir makes the directory Path and any above it that are missing. Only
	// Path gets the attributes.
	Mkdir
	// Symlink makes Path a symbolic link whose text is From, in one step. It
	// replaces anything but a directory.
	Symlink
	// Link is Symlink for a hard link to the file From.
	Link
	// Rename moves From to Path, replacing anything but a directory.
	Rename
	// Remove removes Path and all below it, if it exists.
	Remove
	// SetAttrs only sets the attributes.
	SetAttrs
)

// A Change is one thing to do to a path.
type Change struct {
	Op   Op
	Path string
	From string
	Attrs
	// Content is streamed. A Len method, if it has one, must tell its whole length.
	Content io.Reader
	// Backup is a path to which Write first copies the file that it replaces, if there is one.
	Backup string
	// Validate is a command that must succeed before Write puts the new file in
	// place. %s in an argument stands for that file. See [ValidationError].
	Validate []string
	// IfUnchanged is what was observed of the file that Write replaces: that it is
	// absent, or its whole Content, or its SHA-1. If the file is no longer so, or
	// another such Write of it is under way, nothing is written and the error is
	// [ErrChanged]. Give it whenever the new content depends on the old.
	IfUnchanged *File
}

// ErrChanged reports that a change's IfUnchanged did not hold. The changes before
// it were made. Wait a moment, observe the file again and decide anew.
var ErrChanged = errors.New("the file changed after it was read")

// Attrs are a file's attributes. An empty field leaves that one as it is.
type Attrs struct {
	// Mode must be empty for a symbolic link, whose own mode means nothing.
	Mode Mode
	// Owner and Group are names or numbers. A link gets them itself.
	Owner, Group string
	// Atime and Mtime are set to the second. A zero time is the target's present.
	Atime, Mtime *time.Time
}

// ValidationError reports that a change's Validate command refused the new file.
type ValidationError struct {
	Code           int
	Stdout, Stderr string
}

func (e *ValidationError) Error() string {
	return fmt.Sprintf("failed to validate: rc:%d error:%s", e.Code, e.Stderr)
}

// Observe answers each query, in order.
func Observe(ctx context.Context, c connection.Connection, queries ...Query) ([]File, error) {
	return Do(ctx, c, &Request{Queries: queries})
}

// Stat answers one query. Unlike [Observe], it returns the file's Err as its error.
func Stat(ctx context.Context, c connection.Connection, q Query) (File, error) {
	found, err := Observe(ctx, c, q)
	if err != nil {
		return File{}, err
	}
	return found[0], found[0].Err
}

// Apply makes the changes, in order, and stops at the first that fails.
func Apply(ctx context.Context, c connection.Connection, changes ...Change) error {
	_, err := Do(ctx, c, &Request{Changes: changes})
	return err
}

// Do is [Apply] and then [Observe], in the same round trip. Neighbouring changes
// of one kind may be made together, so none should depend on another of its kind.
func Do(ctx context.Context, c connection.Connection, req *Request) ([]File, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	if seat := batch.Of(c); seat != nil {
		if q := ask(seat, req); q.answered {
			return q.found, q.err
		}
	}
	own, ok, err := connection.As[FileSystem](ctx, c)
	switch {
	case err != nil:
		return nil, err
	case ok:
		return delegate(ctx, c, own, req)
	}
	return byShell(ctx, c, req)
}
