// Package archive reads tar and zip files member by member, in constant memory.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/drover/drover/internal/value"
)

// Format is an archive's kind, or the compression around it.
type Format string

// The formats. [Open] reads all but XZ and Zstd, which are named after their programs.
const (
	Tar   Format = "tar"
	Gzip  Format = "gzip"
	Bzip2 Format = "bzip2"
	XZ    Format = "xz"
	Zstd  Format = "zstd"
	Zip   Format = "zip"
)

// Sniff tells the format from the first bytes. What it does not know, it takes for Tar.
func Sniff(r io.ReaderAt) Format {
	var start [262]byte
	_, _ = r.ReadAt(start[:], 0) // What was not read matches nothing.
	if string(start[257:]) == "ustar" {
		return Tar
	}
	for magic, format := range map[string]Format{
		"\x1f\x8b": Gzip, "BZh": Bzip2, "\xfd7zXZ\x00": XZ, "\x28\xb5\x2f\xfd": Zstd, "PK\x03\x04": Zip, "PK\x05\x06": Zip,
	} {
		if strings.HasPrefix(string(start[:]), magic) {
			return format
		}
	}
	return Tar
}

// A Member is one entry. Nothing in it has been checked for safety.
type Member struct {
	Name string
	// Mode includes the type. Plain reports that the archive does not record Unix permissions.
	Mode  fs.FileMode
	Plain bool
	// Link is a symbolic link's text or, for a regular file, the member that it is a hard link to.
	Link         string
	Size         int64
	SHA1         string
	Mtime        time.Time
	Owner, Group string
	UID, GID     int
	// Extent is set only in an outline.
	Extent Extent

	index int
}

// An Archive is for one goroutine at a time.
type Archive struct {
	file   *io.SectionReader
	format Format
	zip    *zip.Reader
	// tar reads stream, and has been through next members.
	tar    *tar.Reader
	stream io.Reader
	next   int
}

// Open reads the archive in file.
func Open(file *io.SectionReader) (a *Archive, err error) {
	if file.Size() == 0 {
		return nil, errors.New("the file is empty")
	}
	a = (&Archive{file: file, format: Sniff(file)})
	if a.format == Zip {
		if a.zip, err = zip.NewReader(file, file.Size()); errors.Is(err, zip.ErrInsecurePath) {
			err = nil // The caller checks the names.
		}
	}
	return a, err
}

// These bound the memory that a list of members takes.
const maxMembers, maxNames = 1_000_000, 8192

// MaxZipLink is how much of a symbolic link's text is read from a zip file.
const MaxZipLink = 4096

func checkLimits(earlier []Member, m Member) error {
	if len(earlier) == maxMembers || len(m.Name)+len(m.Link) > maxNames {
		return fmt.Errorf("it has over %d members, or a name of over %d bytes: %w", maxMembers, maxNames, errors.ErrUnsupported)
	}
	return nil
}

// Members reads the whole archive, and so finds any damage. An error that wraps
// [errors.ErrUnsupported] is about a sound archive that this package cannot read.
func (a *Archive) Members(ctx context.Context) (members []Member, err error) {
	for buf := make([]byte, 32<<10); ; {
		m, content, err := a.seek(len(members))
		if errors.Is(err, io.EOF) {
			return members, a.finish(ctx)
		}
		if err := checkLimits(members, m); err != nil {
			return nil, err
		}
		if err == nil && m.Mode.IsRegular() {
			sum := value.NewHash("sha1")
			m.Size, err = io.CopyBuffer(sum, cancellable{ctx, content}, buf)
			m.SHA1 = value.HashText(sum)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		members = append(members, m)
	}
}

// finish reads on to the compression's checksum. Padding may follow that.
func (a *Archive) finish(ctx context.Context) error {
	if a.format != Gzip && a.format != Bzip2 {
		return nil
	}
	if _, err := io.Copy(io.Discard, cancellable{ctx, a.stream}); !errors.Is(err, gzip.ErrHeader) {
		return err
	}
	return nil
}

type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// Content returns a regular member's content, which stays readable until the next
// call. Going back in a tar file costs reading it from the start.
func (a *Archive) Content(m *Member) (io.Reader, error) {
	_, content, err := a.seek(m.index)
	return content, err
}

func (a *Archive) seek(index int) (m Member, content io.Reader, err error) {
	if a.zip != nil {
		m, content, err = a.seekZip(index)
	} else {
		m, content, err = a.seekTar(index)
	}
	m.index = index
	return m, content, err
}

func (a *Archive) rewind() (err error) {
	a.stream = bufio.NewReaderSize(io.NewSectionReader(a.file, 0, a.file.Size()), 64<<10)
	switch a.format {
	case Gzip:
		if a.stream, err = gzip.NewReader(a.stream); err != nil {
			return err
		}
	case Bzip2:
		a.stream = bzip2.NewReader(a.stream)
	}
	a.tar = tar.NewReader(a.stream)
	a.next = 0
	return nil
}

func (a *Archive) seekTar(index int) (m Member, content io.Reader, err error) {
	if a.tar == nil || index < a.next {
		if err := a.rewind(); err != nil {
			return m, nil, err
		}
	}
	var h *tar.Header
	for a.next <= index {
		if h, err = a.tar.Next(); err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return m, nil, err
		}
		if h.Typeflag != tar.TypeXGlobalHeader {
			a.next++
		}
	}
	return tarMember(h), a.tar, nil
}

func tarMember(h *tar.Header) Member {
	m := Member{Name: h.Name, Mode: h.FileInfo().Mode() &^ fs.ModeType, Mtime: h.ModTime, Owner: h.Uname, Group: h.Gname, UID: h.Uid, GID: h.Gid}
	switch h.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
	case tar.TypeDir:
		m.Mode |= fs.ModeDir
	case tar.TypeSymlink:
		m.Mode = m.Mode | fs.ModeSymlink
		m.Link = h.Linkname
	case tar.TypeLink:
		m.Link = h.Linkname
	default:
		m.Mode |= fs.ModeIrregular
	}
	return m
}

func (a *Archive) seekZip(index int) (m Member, content io.Reader, err error) {
	if index == len(a.zip.File) {
		return m, nil, io.EOF
	}
	f := a.zip.File[index]
	if m, err = zipMember(f); err != nil {
		return m, nil, err
	}
	if content, err = f.Open(); err == nil && m.Mode&fs.ModeSymlink != 0 { // It holds no file, so needs no Close.
		var text []byte
		text, err = io.ReadAll(io.LimitReader(content, MaxZipLink))
		m.Link = string(text)
	}
	return m, content, err
}

func zipMember(f *zip.File) (Member, error) {
	const unix, macOS, encrypted = 3, 19, 1
	m := Member{Name: f.Name, Mode: f.Mode().Type() | f.Mode().Perm(), Mtime: f.Modified}
	if creator := f.CreatorVersion >> 8; creator != unix && creator != macOS || f.ExternalAttrs>>16 == 0 {
		m.Plain = true
		m.Mode = m.Mode.Type() | 0o666
		if m.Mode.IsDir() {
			m.Mode |= 0o111
		}
	}
	if f.Flags&encrypted != 0 || f.Method != zip.Store && f.Method != zip.Deflate {
		return m, fmt.Errorf("%q is encrypted, or compressed in a rare way: %w", f.Name, errors.ErrUnsupported)
	}
	return m, nil
}
