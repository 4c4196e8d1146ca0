package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// The limits of what is read whole. docs/playbooks.md lists them.
const (
	MaxSize = 256 << 20 // of a regular file
	// MaxStream is for a device or a pipe, which may never end. It is lower, since
	// every host of a play may be reading one at once.
	MaxStream = 8 << 20
)

// ErrTooLarge is wrapped by the error for input past a limit.
var ErrTooLarge = errors.New("larger than the limit")

func tooLarge(limit int) error { return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20) }

// ReadFile returns the content of name, within [MaxSize] or [MaxStream].
func (t Tree) ReadFile(name string) ([]byte, error) { return t.ReadLimited(name, MaxSize) }

// ReadLimited is ReadFile with another limit for a regular file.
func (t Tree) ReadLimited(name string, limit int) ([]byte, error) {
	f, err := t.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > int64(limit) {
		return nil, fmt.Errorf("%s is %w", name, tooLarge(limit))
	}
	// A file may grow while it is read, and those under /proc give no size.
	most := int(info.Size()) + MaxStream
	var content bytes.Buffer
	content.Grow(int(info.Size()) + bytes.MinRead)
	if _, err := content.ReadFrom(io.LimitReader(f, info.Size()+1)); err != nil {
		return nil, err
	}
	if int64(content.Len()) <= info.Size() {
		return content.Bytes(), nil
	}
	all, err := ReadAll(io.MultiReader(&content, f), most, nil)
	if errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("%s is %w for a device, a pipe or what a file grows by", name, tooLarge(MaxStream))
	}
	return all, err
}

// Open opens name for reading.
func (t Tree) Open(name string) (fs.File, error) {
	if inner, ok := t.mounted(name); ok {
		return t.Mount.Open(inner)
	}
	return os.Open(name)
}

// ReadAll reads r to its end, or fails once it has given more than limit bytes.
// growing, if not nil, is told how much is about to be held, and may refuse.
func ReadAll(r io.Reader, limit int, growing func(total int) error) ([]byte, error) {
	// Separate chunks need no copying as they grow, so endless input takes no more than the limit.
	var chunks [][]byte
	total := 0
	for size := 4 << 10; ; size *= 2 {
		size = min(size, limit+1-total)
		if growing != nil {
			if err := growing(total + size); err != nil {
				return nil, err
			}
		}
		chunk := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		n, err := chunk.ReadFrom(io.LimitReader(r, int64(size)))
		chunks = append(chunks, chunk.Bytes())
		total += int(n)
		switch {
		case err != nil:
			return nil, err
		case total > limit:
			return nil, tooLarge(limit)
		case int(n) < size:
			return bytes.Join(chunks, nil), nil
		}
	}
}
