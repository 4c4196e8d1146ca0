package builtin

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
)

// maxBanner is how much of what a port sends is searched.
const maxBanner = 1 << 20

func (j *waitJob) lookAtPort(ctx context.Context) (done bool, err error) {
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
		size, ended = size+n, readErr != nil
		if j.match, err = j.re.Search(string(banner[:size])); j.match != nil || err != nil {
			return j.match != nil, err
		}
	}
	return false, ctx.Err()
}

// connect returns what the port sends, if it is open. A closed port is no error.
func (j *waitJob) connect(ctx context.Context) (port io.ReadCloser, open bool, err error) {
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

func (j *waitJob) connectByTool(ctx context.Context, patience time.Duration) (io.ReadCloser, bool, error) {
	noTool := unsupported(j.WaitFor, "port", "the connection cannot dial from the target, which has no bash, nor nc for a plain check")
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
	if port.Close(); answer[0] == 'T' {
		err = noTool
	}
	return nil, false, err
}

// lookAtConnections reports whether the port has no connection that counts.
func (j *waitJob) lookAtConnections(ctx context.Context) (bool, error) {
	counts, err := j.connectionTest()
	if err != nil {
		return false, err
	}
	tables, err := remote.Observe(ctx, j.req.Conn,
		remote.Query{Path: "/proc/net/tcp", Read: MaxFileSize}, remote.Query{Path: "/proc/net/tcp6", Read: MaxFileSize})
	if err != nil {
		return false, err
	}
	if len(tables[0].Content) == 0 {
		return false, unsupported(j.WaitFor, "state", "drained needs /proc/net/tcp")
	}
	for row := range strings.Lines(string(tables[0].Content) + string(tables[1].Content)) {
		if f := strings.Fields(row); len(f) > 3 && counts(f[1], f[2], f[3]) {
			return false, nil
		}
	}
	return true, nil
}

// connectionTest returns a test of the columns of /proc/net/tcp.
func (j *waitJob) connectionTest() (func(local, peer, state string) bool, error) {
	// The kernel numbers its states in this order, from 1.
	names := []string{"ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"}
	wanted := j.ActiveConnectionStates
	if len(wanted) == 0 {
		wanted = names
	}
	var states []string
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("unknown active_connection_state (%s) defined", name)
		}
		states = append(states, fmt.Sprintf("%02X", slices.Index(names, name)+1))
	}
	hosts, hostErr := j.kernelAddresses("host", j.Host)
	excluded, err := j.kernelAddresses("exclude_hosts", j.ExcludeHosts...)
	anyHost := j.Host == "0.0.0.0" || j.Host == "::"
	return func(local, peer, state string) bool {
		host, port, _ := strings.Cut(local, ":")
		peer, _, _ = strings.Cut(peer, ":")
		return port == fmt.Sprintf("%04X", j.Port) && slices.Contains(states, state) &&
			(anyHost || slices.Contains(hosts, host)) && !slices.Contains(excluded, peer)
	}, cmp.Or(hostErr, err)
}

// kernelAddresses returns each way that /proc may spell the addresses, in either byte order.
func (j *waitJob) kernelAddresses(option string, hosts ...string) (spellings []string, err error) {
	if slices.Contains(hosts, "localhost") {
		hosts = append(slices.DeleteFunc(slices.Clone(hosts), func(h string) bool { return h == "localhost" }), "127.0.0.1", "::1")
	}
	for _, host := range hosts {
		addr, err := netip.ParseAddr(host)
		if err != nil {
			return nil, unsupported(j.WaitFor, option, "drained takes addresses, not names")
		}
		mapped := addr.As16()
		for _, raw := range [][]byte{addr.AsSlice(), mapped[:]} {
			for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
				var text string
				for word := range slices.Chunk(raw, 4) {
					text += fmt.Sprintf("%08X", order.Uint32(word))
				}
				spellings = append(spellings, text)
			}
		}
	}
	return spellings, nil
}
