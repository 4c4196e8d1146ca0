package archive

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
)

// An outline lists an archive that lies elsewhere, from its headers alone. It has no SHA1s, and
// finds no damage to content. It says where each member's content is, for others to cut it out.

// BlockSize is that of a tar file's blocks.
const BlockSize = 512

// Extent is where a member's content lies in its archive.
type Extent struct {
	// Offset is that of the content in a tar file, and that of the header before it in a zip file.
	Offset, Length int64
	// Deflated and CRC32 are for a zip file.
	Deflated bool
	CRC32    uint32
}

// OutlineTar lists a tar file of that size. block returns the block of a number, which rises from call
// to call, and is asked only for those that hold no member's content. The two empty
// blocks must be there at the end, since nothing else shows that the file is whole.
func OutlineTar(size int64, block func(number int64) ([]byte, error)) (members []Member, err error) {
	file := &hollowTar{size: size, block: block, number: -1}
	r := tar.NewReader(file)
	for {
		h, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return members, nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return nil, err
		case h.Typeflag == tar.TypeXGlobalHeader:
			continue
		case isSparse(h):
			return nil, fmt.Errorf("%q is a sparse file: %w", h.Name, errors.ErrUnsupported)
		}
		m := tarMember(h)
		if h.Typeflag != tar.TypeLink && m.Mode.IsRegular() {
			m.Size = h.Size
		}
		m.Extent = Extent{Offset: file.at, Length: m.Size}
		file.contentEnd = file.at + (m.Size+BlockSize-1)/BlockSize*BlockSize
		if err := checkLimits(members, m); err != nil {
			return nil, err
		}
		members = append(members, m)
	}
}

func isSparse(h *tar.Header) bool {
	for key := range h.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return h.Typeflag == tar.TypeGNUSparse
}

// hollowTar is a tar file with zeros for content.
type hollowTar struct {
	size, at   int64
	contentEnd int64 // of the latest member
	block      func(number int64) ([]byte, error)
	number     int64 // of data
	data       []byte
}

func (f *hollowTar) Read(p []byte) (n int, err error) {
	if f.at >= f.size {
		return 0, io.ErrUnexpectedEOF
	}
	p = p[:min(int64(len(p)), BlockSize-f.at%BlockSize, f.size-f.at)]
	if f.at < f.contentEnd {
		clear(p)
		f.at += int64(len(p))
		return len(p), nil
	}
	if f.number != f.at/BlockSize {
		f.number = f.at / BlockSize
		if f.data, err = f.block(f.number); err != nil || len(f.data) != BlockSize {
			// The reader must not take the end of the blocks for that of the archive.
			return 0, fmt.Errorf("block %d of the archive is missing: %v", f.number, err) //nolint:errorlint // See above.
		}
	}
	n = copy(p, f.data[f.at%BlockSize:])
	f.at += int64(n)
	return n, nil
}

// Seek only goes forward from where it is, which is all that a tar.Reader asks.
func (f *hollowTar) Seek(offset int64, whence int) (int64, error) {
	if whence != io.SeekCurrent || offset < 0 {
		return 0, errors.ErrUnsupported
	}
	f.at += min(offset, f.size)
	return f.at, nil
}

// OutlineZip lists a zip file, of which it reads only the end. A symbolic link's text is its content, and so is not in Link.
func OutlineZip(file io.ReaderAt, size int64) (members []Member, err error) {
	source := &struct{ io.ReaderAt }{file}
	r, err := zip.NewReader(source, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	// Only DataOffset tells where a member's header is, and it reads that header to find its length.
	source.ReaderAt = shortestHeader{}
	for _, f := range r.File {
		m, err := zipMember(f)
		if err != nil {
			return nil, err
		}
		offset, err := f.DataOffset()
		if err != nil {
			return nil, err
		}
		m.Size = int64(f.UncompressedSize64)
		m.Extent = Extent{Offset: offset - ZipHeaderSize, Length: int64(f.CompressedSize64), Deflated: f.Method == zip.Deflate, CRC32: f.CRC32}
		if min(m.Size, m.Extent.Offset, m.Extent.Length) < 0 {
			return nil, zip.ErrFormat
		}
		if err := checkLimits(members, m); err != nil {
			return nil, err
		}
		members = append(members, m)
	}
	return members, nil
}

// JoinedCRC32 returns the checksum that the contents of a zip file's members have, one after another.
func JoinedCRC32(members []Member) (sum uint32) {
	for _, m := range members {
		// Each byte that follows multiplies a checksum by x to the 8th.
		factor := uint32(1 << (31 - 8))
		for n := m.Size; n > 0; n >>= 1 {
			if n&1 != 0 {
				sum = multiplyCRC(sum, factor)
			}
			factor = multiplyCRC(factor, factor)
		}
		sum ^= m.Extent.CRC32
	}
	return sum
}

// multiplyCRC multiplies polynomials, whose highest bit is the constant, modulo that of the checksum.
func multiplyCRC(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= a >> 31 * b
		b = b>>1 ^ b&1*crc32.IEEE
	}
	return product
}

// ZipHeaderSize is that of the header before a member of a zip file, less the name and the extra
// fields that follow it. Its last four bytes are their lengths.
const ZipHeaderSize = 30

// shortestHeader has a header with no name and no extra fields at every offset.
type shortestHeader struct{}

func (shortestHeader) ReadAt(p []byte, _ int64) (int, error) {
	clear(p)
	copy(p, "PK\x03\x04")
	return len(p), nil
}
