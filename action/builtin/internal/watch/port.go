package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
)

// maxBanner is how much of what a port sends is searched.
const maxBanner = 1 << 20

func (j *watcher) lookAtPort(ctx context.Context) (done bool, err error) {
	port, open, err := j.connect(ctx)
	if err != nil || !open {
		return err == nil && j.wantsGone(), cmp.Or(ctx.Err(), err)
	}
	defer port.Close()
	if j.wantsGone() || j.re == nil {
		return !j.wantsGone(), nil
	}
	limit, cancel := context.WithTimeout(ctx, max(time.Until(j.deadline), 100*time.Millisecond))
	defer cancel()
	defer context.AfterFunc(limit, func() { port.Close() })()
	banner := make([]byte, maxBanner)
	for size, ended := 0, false; !ended && size < len(banner); {
		n, readErr := port.Read(banner[size:])
		size = size + n
		ended = readErr != nil
		if j.match, err = j.re.Search(string(banner[:size])); j.match != nil || err != nil {
			return j.match != nil, err
		}
	}
	return false, ctx.Err()
}

// connect returns what the port sends, if it is open. A closed port is no error.
func (j *watcher) connect(ctx context.Context) (port io.ReadCloser, open bool, err error) {
	dialer, ok, err := connection.As[connection.NetDialer](ctx, j.req.Conn)
	if err != nil {
		return nil, false, err
	}
	patience := min(cmp.Or(j.ConnectTimeout, 5*time.Second), max(time.Until(j.deadline), time.Second))
	if ok && !j.byTool {
		limit, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		port, err = dialer.DialContext(limit, "tcp", j.address())
		switch {
		case err == nil:
			return port, true, nil
		case !errors.Is(err, errors.ErrUnsupported):
			return nil, false, web.LinkFault(ctx, dialer)
		}
		j.byTool = true
	}
	return j.connectByTool(ctx, patience)
}

// connectScript prints Y and then what the port sends, or N, or T for no tool. If
// the tool itself fails, it prints nothing. With $3 set, the tool must be able to listen.
const connectScript = script.Tools + `if command -v bash >/dev/null; then
	exec bash -c 'if command exec 3<>"/dev/tcp/$0/$1"; then printf Y; exec cat <&3; else printf N; fi' "$1" "$2"
elif [ "$3" ] || ! command -v nc >/dev/null; then printf T
elif case $(nc -h 2>&1) in *-z*) nc -z "$1" "$2" ;; *) nc "$1" "$2" -e true ;; esac >/dev/null; then printf Y
elif [ $? = 1 ]; then printf N
fi`

func (j *watcher) connectByTool(ctx context.Context, patience time.Duration) (io.ReadCloser, bool, error) {
	noTool := option.Refuse(actionName, "port", "the connection cannot dial from the target, which has no bash, nor nc for a plain check")
	if network, stated, err := web.StatedNetwork(ctx, j.req.Conn); err != nil || stated && !network.PortTool {
		return nil, false, cmp.Or(err, noTool)
	}
	if strings.HasPrefix(j.Host, "-") {
		return nil, false, fmt.Errorf("%q is not a host", j.Host)
	}
	listens := map[bool]string{true: "yes"}[j.re != nil && !j.wantsGone()]
	port := web.Pipe(ctx, func(ctx context.Context, w io.Writer) error {
		cmd := probe.Cmd(connectScript, j.Host, strconv.Itoa(j.Port), listens)
		cmd.Stdout = w
		_, err := j.req.Conn.Exec(ctx, &cmd)
		return err
	})
	timer := time.AfterFunc(patience, func() { port.Close() })
	var answer [1]byte
	_, err := io.ReadFull(port, answer[:])
	if inTime := timer.Stop(); inTime && answer[0] == 'Y' {
		return port, true, nil
	} else if !inTime {
		err = nil
	} else if errors.Is(err, io.EOF) {
		err = errors.New("the target's bash or nc gave no answer about the port")
	}
	port.Close()
	if answer[0] == 'T' {
		err = noTool
	}
	return nil, false, err
}
