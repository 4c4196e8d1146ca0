package urllib

import (
	"context"
	"io"
)

// ReadCloser returns r with closeIt as its Close.
func ReadCloser(r io.Reader, closeIt func() error) io.ReadCloser { return readCloser{r, closeIt} }

type readCloser struct {
	io.Reader
	close func() error
}

func (r readCloser) Close() error { return r.close() }

// Pipe returns a reader of what write writes. Closing it ends write's context and waits for it.
func Pipe(ctx context.Context, write func(context.Context, io.Writer) error) io.ReadCloser {
	ctx, cancel := context.WithCancel(ctx)
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(write(ctx, w))
	}()
	return ReadCloser(r, func() error {
		cancel()
		r.Close()
		<-done
		return nil
	})
}
