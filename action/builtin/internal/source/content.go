// Package source finds and reads what an action sends: data in memory, a file on the
// controller, which may be a vault, or a file that is on the target already.
package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"sync/atomic"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value"
)

// Small is the size up to which comparing content beats asking for a hash.
const Small = 32 << 10

// Content is what a file is to hold: data, or else a file on the controller or the target.
type Content struct {
	Size int64
	Mode fs.FileMode
	Data []byte
	// Open opens a file on the controller that is streamed.
	Open func() (fs.File, error)
	// From is the path of a file on the target.
	From string
	// sum is the SHA-1, once it is known. Sending the content sets it too.
	sum atomic.Pointer[string]
}

// FromData is content that is in memory.
func FromData(data []byte) *Content { return &Content{Size: int64(len(data)), Data: data} }

// FromTarget takes a file that was observed with its SHA-1.
func FromTarget(f *remote.File) *Content {
	s := &Content{Size: f.Size, Mode: f.Mode, From: f.Path, Data: f.Content}
	s.sum.Store(&f.Sum)
	return s
}

// InMemory reports whether Data is all of the content.
func (s *Content) InMemory() bool { return s.Open == nil && s.From == "" }

// Checksum returns the SHA-1. It reads the content unless that has been sent.
func (s *Content) Checksum(ctx context.Context) (string, error) {
	if s.InMemory() {
		return value.Digest("sha1", s.Data), nil
	}
	if s.sum.Load() == nil {
		if _, err := io.Copy(io.Discard, s.Reader(ctx)); err != nil {
			return "", err
		}
	}
	return *s.sum.Load(), nil
}

// Matches reports whether f, observed with its content or SHA-1, holds the same.
func (s *Content) Matches(ctx context.Context, f *remote.File) (bool, error) {
	switch {
	case !f.IsRegular() || f.Err != nil || f.Size != s.Size && s.From == "":
		return false, nil
	case f.Sum == "":
		return bytes.Equal(f.Content, s.Data), nil
	}
	sum, err := s.Checksum(ctx)
	return sum == f.Sum, err
}

// Write returns the change that puts the content at dest.
func (s *Content) Write(ctx context.Context, dest string, attrs remote.Attrs) remote.Change {
	c := remote.Change{Op: remote.Write, Path: dest, From: s.From, Attrs: attrs}
	if s.From == "" {
		c.Content = s.Reader(ctx)
	}
	return c
}

// Reader returns the content, with its length. A file is open only from the
// first read until its last byte, or the end of ctx.
func (s *Content) Reader(ctx context.Context) io.Reader {
	if s.InMemory() {
		return bytes.NewReader(s.Data)
	}
	return &fileReader{ctx: ctx, content: s, left: s.Size, hash: value.NewHash("sha1")}
}

// Start returns up to n of the first bytes.
func (s *Content) Start(ctx context.Context, n int64) ([]byte, error) {
	if s.Open == nil {
		return s.Data, nil
	}
	ctx, done := context.WithCancel(ctx)
	defer done()
	return io.ReadAll(io.LimitReader(s.Reader(ctx), n))
}

type fileReader struct {
	ctx     context.Context
	content *Content
	file    fs.File
	stop    func() bool
	left    int64
	hash    hash.Hash
}

func (r *fileReader) Len() int { return int(r.left) }

func (r *fileReader) Read(p []byte) (n int, err error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	if r.file == nil {
		file, err := r.content.Open()
		if err != nil {
			return 0, err
		}
		r.file = file
		r.stop = context.AfterFunc(r.ctx, func() { file.Close() })
	}
	n, err = r.file.Read(p[:min(int64(len(p)), r.left)])
	r.hash.Write(p[:n])
	r.left -= int64(n)
	switch {
	case r.left == 0:
		r.content.sum.Store(new(value.HashText(r.hash)))
		if r.stop() {
			r.file.Close()
		}
		return n, nil
	case errors.Is(err, io.EOF):
		return n, fmt.Errorf("the source shrank while it was read: %w", io.ErrUnexpectedEOF)
	}
	return n, err
}
