package watch

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
)

// lookAtConnections reports whether the port has no connection that counts.
func (j *watcher) lookAtConnections(ctx context.Context) (bool, error) {
	counts, err := j.connectionTest()
	if err != nil {
		return false, err
	}
	tables, err := remote.Observe(ctx, j.req.Conn,
		remote.Query{Path: "/proc/net/tcp", Read: fileplan.MaxWhole}, remote.Query{Path: "/proc/net/tcp6", Read: fileplan.MaxWhole})
	if err != nil {
		return false, err
	}
	if len(tables[0].Content) == 0 {
		return false, option.Refuse(actionName, "state", "drained needs /proc/net/tcp")
	}
	for row := range strings.Lines(string(tables[0].Content) + string(tables[1].Content)) {
		if f := strings.Fields(row); len(f) > 3 && counts(f[1], f[2], f[3]) {
			return false, nil
		}
	}
	return true, nil
}

// connectionTest returns a test of the columns of /proc/net/tcp.
func (j *watcher) connectionTest() (func(local, peer, state string) bool, error) {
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
func (j *watcher) kernelAddresses(optionName string, hosts ...string) (spellings []string, err error) {
	if slices.Contains(hosts, "localhost") {
		hosts = append(slices.DeleteFunc(slices.Clone(hosts), func(h string) bool { return h == "localhost" }), "127.0.0.1", "::1")
	}
	for _, host := range hosts {
		addr, err := netip.ParseAddr(host)
		if err != nil {
			return nil, option.Refuse(actionName, optionName, "drained takes addresses, not names")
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
