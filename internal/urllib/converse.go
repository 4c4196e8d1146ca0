package urllib

import (
	"io"
	"net"
	"net/http"
	"sync"
)

// Declines reports a status after which the rest of the request's body is of no use.
func (resp *Response) Declines() bool {
	return resp.Status >= http.StatusBadRequest || repeatsRequest(resp.Status)
}

// converse sends req and reads the head of the answer. It does both at
// once, since a server that declines a body may neither read it nor hang up.
func converse(conn net.Conn, req *Request, hangUp func() error) (*Response, error) {
	up, err := startUpload(conn, req, hangUp)
	if err != nil {
		return nil, err
	}
	resp, err := ReadResponse(ReadCloser(conn, up.stop), req)
	if err != nil {
		return nil, up.blame(err)
	}
	if resp.Declines() {
		return resp, nil
	}
	// An early answer is no success until the server has been given all.
	<-up.done
	if up.err != nil {
		_ = up.stop()
		return nil, up.failure()
	}
	return resp, nil
}

// An upload is a request on its way out.
type upload struct {
	conn net.Conn
	// stop hangs up, and waits for done.
	stop func() error
	// done is closed once the fields below are final.
	done chan struct{}
	// err is why the request was not sent whole. connErr is set too if that was not the body's fault.
	err, connErr error
}

func startUpload(conn net.Conn, req *Request, hangUp func() error) (*upload, error) {
	body := io.ReadCloser(http.NoBody)
	if req.Body != nil {
		var err error
		if body, err = req.Body(); err != nil {
			return nil, err
		}
	}
	up := &upload{conn: conn, done: make(chan struct{})}
	up.stop = sync.OnceValue(func() error {
		err := hangUp()
		body.Close() // This ends a read of it that is waiting.
		<-up.done
		return err
	})
	go func() {
		up.err = req.write(up, body)
		close(up.done)
		if up.err != nil && up.connErr == nil {
			_ = hangUp() // The server would wait for the rest.
		}
	}()
	return up, nil
}

func (u *upload) Write(p []byte) (n int, err error) {
	n, u.connErr = u.conn.Write(p)
	return n, u.connErr
}

// failure words err, which is final and not nil.
func (u *upload) failure() error {
	if u.connErr != nil {
		return &NetworkError{Err: u.connErr}
	}
	return u.err
}

// blame stops the upload, and returns the reason why reading the answer failed with err.
func (u *upload) blame(err error) error {
	defer u.stop() //nolint:errcheck // The exchange has failed already.
	select {
	case <-u.done:
		if u.err != nil {
			return u.failure()
		}
	default:
	}
	return &NetworkError{Sent: true, Err: err}
}
