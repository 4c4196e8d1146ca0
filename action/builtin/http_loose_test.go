package builtin_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"flag"
	"io"
	"maps"
	"net"
	"net/http/httputil"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

var recordHTTP = flag.Bool("record-http", false, "record what Ansible's uri and get_url do in "+recordedHTTP)

const recordedHTTP = "testdata/http_recorded.json"

// An exchange is what came of a looseCase.
type exchange struct {
	// Requests are as the server got them, with sorted headers and without those that every request has.
	Requests []string `json:",omitempty"`
	Failed   bool     `json:",omitempty"`
	// Result has what uri registered of the response.
	Result map[string]string `json:",omitempty"`
	Files  []string          `json:",omitempty"`
}

// A rawServer records requests, and sends its replies byte for byte. It listens on both loopback addresses.
type rawServer struct {
	port     string
	mu       sync.Mutex
	replies  []string
	requests []string
}

func startRawServer(t *testing.T) *rawServer {
	for range 10 {
		v4, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { v4.Close() })
		s := &rawServer{port: portOfListener(v4)}
		if v6, err := net.Listen("tcp", "[::1]:"+s.port); err == nil {
			t.Cleanup(func() { v6.Close() })
			go s.serve(v4)
			go s.serve(v6)
			return s
		}
	}
	t.Skip("there is no IPv6 loopback address")
	return nil
}

func portOfListener(l net.Listener) string { return strconv.Itoa(l.Addr().(*net.TCPAddr).Port) }

func (s *rawServer) serve(l net.Listener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		if request := readRawRequest(bufio.NewReader(conn)); request != "" {
			s.mu.Lock()
			reply := s.replies[min(len(s.requests), len(s.replies)-1)]
			s.requests = append(s.requests, request)
			s.mu.Unlock()
			_, _ = io.WriteString(conn, reply)
		}
		conn.Close()
	}
}

// expect starts over with other replies, and returns the requests so far.
func (s *rawServer) expect(replies ...string) (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests = s.requests
	s.requests = nil
	s.replies = replies
	return requests
}

func readRawRequest(r *bufio.Reader) string {
	first, _ := r.ReadString('\n')
	if strings.HasPrefix(first, "CONNECT") {
		first = strings.Replace(first, "HTTP/1.0", "HTTP/1.1", 1) // It depends on Python's version.
	}
	var lines []string
	body := io.LimitReader(r, 0)
	usual := []string{"Accept-Encoding: identity", "User-Agent: ansible-httpget", "Connection: close"}
	for {
		line, _ := r.ReadString('\n')
		line = strings.TrimRight(line, " \r\n")
		if line == "" {
			break
		}
		if size, ok := strings.CutPrefix(line, "Content-Length: "); ok {
			n, _ := strconv.ParseInt(size, 10, 64)
			body = io.LimitReader(r, n)
		} else if line == "Transfer-Encoding: chunked" {
			body = httputil.NewChunkedReader(r)
		}
		if !slices.Contains(usual, line) && (!strings.HasPrefix(first, "CONNECT") || strings.HasPrefix(line, "Proxy-Authorization")) {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	content, _ := io.ReadAll(body)
	return strings.TrimSpace(first + strings.Join(lines, "\n") + "\n\n" + string(content))
}

// A webTarget runs uri and get_url, as Ansible's modules if it has a Library.
type webTarget struct {
	*pyhost.Target
	server *rawServer
}

func nativeTarget(t *testing.T) webTarget {
	target := pyhost.New(t, "")
	target.Library = nil
	return webTarget{target, startRawServer(t)}
}

func moduleTarget(t *testing.T) webTarget {
	core := testenv.Ansible(t)
	target := pyhost.New(t, core)
	target.Vars["ansible_python_interpreter"] = core + "/bin/python"
	return webTarget{target, startRawServer(t)}
}

// onEachWebTarget runs test with the native actions, on each route that can make every request.
func onEachWebTarget(t *testing.T, test func(t *testing.T, target webTarget, byCurl bool)) {
	t.Run("local", func(t *testing.T) { test(t, nativeTarget(t), false) })
	for name, forwarding := range map[string]string{"forwarded": "yes", "curl": "no"} {
		t.Run(name, func(t *testing.T) {
			server := testenv.SSHD(t, testenv.Options{Config: []string{"AllowTcpForwarding " + forwarding}})
			target := nativeTarget(t)
			target.Dialer = server.Dialer()
			test(t, target, name == "curl")
		})
	}
}

func (h webTarget) call(t *testing.T, download bool, args, env fields) *result.TaskResult {
	task := drover.Task{Action: builtin.URI{}, Args: args}
	if download {
		task.Action = builtin.GetURL{}
	}
	if h.Library != nil {
		task = h.Module(task.Action.Info().Name, args)
	}
	task.Env = fields{"http_proxy": "", "https_proxy": "", "no_proxy": "", "NETRC": os.DevNull}
	maps.Copy(task.Env, env)
	results := h.RunAll(t.Context(), task)
	require.Len(t, results, 1)
	return results[0]
}

func (h webTarget) try(t *testing.T, c looseCase) (got exchange) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	dir := t.TempDir()
	at := "127.0.0.1:" + h.server.port
	fill := strings.NewReplacer("$AT", at, "$PORT", h.server.port, "$CLOSED", portOfListener(closed), "$DIR", dir).Replace
	filled := func(to, from fields) fields {
		for name, v := range from {
			to[name] = v
			if text, ok := v.(string); ok {
				to[name] = fill(text)
			}
		}
		return to
	}
	var replies []string
	for _, reply := range c.replies {
		replies = append(replies, fill(reply))
	}
	if replies == nil {
		replies = []string{replyWith("200 OK")}
	}

	h.server.expect(replies...)
	res := h.call(t, c.download, filled(fields{"url": "http://" + at + "/", "timeout": 5}, c.args), filled(fields{}, c.env))
	assert.Contains(t, res.Msg, c.words)

	general := func(text string) string {
		text = strings.NewReplacer(at, "$AT", h.server.port, "$PORT").Replace(text)
		return strings.Trim(strconv.Quote(text[:min(len(text), 300)]), `"`)
	}
	for _, request := range h.server.expect("") {
		got.Requests = append(got.Requests, general(request))
	}
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, file := range files {
		got.Files = append(got.Files, general(file.Name()))
	}
	got.Failed = res.Status == result.Failed
	if got.Failed {
		t.Log(res.Msg)
	}
	if got.Failed || c.args["dest"] != nil {
		return got
	}
	got.Result = map[string]string{}
	ignored := strings.Fields("changed failed elapsed invocation")
	if strings.Contains(c.name, "login") {
		ignored = append(ignored, "url", "redirected") // Ansible takes the loss of the login for a redirect.
	}
	if c.args["status_code"] != nil {
		ignored = append(ignored, "body", "cookies", "cookies_string") // After an HTTP error, Ansible has the first, and drover the others.
	}
	for key, v := range res.Data {
		if !slices.Contains(ignored, key) {
			got.Result[key] = general(decode.Text(value.Of(v)))
		}
	}
	got.Result["msg"] = cmp.Or(got.Result["msg"], general(res.Msg))
	return got
}

func readRecordedHTTP(t *testing.T) (recorded map[string]exchange) {
	data, err := os.ReadFile(recordedHTTP)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &recorded))
	return recorded
}

func writeRecordedHTTP(t *testing.T, recorded map[string]exchange) {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		line, err := json.Marshal(map[string]exchange{name: recorded[name]})
		require.NoError(t, err)
		lines = append(lines, string(line[1:len(line)-1]))
	}
	require.NoError(t, os.WriteFile(recordedHTTP, []byte("{\n"+strings.Join(lines, ",\n")+"\n}\n"), 0o644))
}

// key is the case's name in a form that JSON keeps.
func (c looseCase) key() string { return strings.ToValidUTF8(c.name, "?") }

// wanted returns what drover must do.
func (c looseCase) wanted(t *testing.T, recorded map[string]exchange) exchange {
	want, ok := recorded[c.key()]
	require.True(t, ok, "record it with -record-http")
	if differ := knownDifferences[c.name]; differ != nil {
		want.Result = maps.Clone(want.Result)
		differ(&want)
	}
	return want
}

func TestTheRecordedExchangesAreAnsibles(t *testing.T) {
	t.Parallel()
	target := moduleTarget(t)
	got := map[string]exchange{}
	for _, c := range looseCases() {
		t.Run(c.key(), func(t *testing.T) { got[c.key()] = target.try(t, c) })
	}
	if *recordHTTP {
		writeRecordedHTTP(t, got)
	}
	recorded := readRecordedHTTP(t)
	for name := range got {
		assert.Equal(t, recorded[name], got[name], name)
	}
}

func TestLooseInputGivesAnsiblesExchange(t *testing.T) {
	t.Parallel()
	recorded := readRecordedHTTP(t)
	onEachWebTarget(t, func(t *testing.T, target webTarget, byCurl bool) {
		for _, c := range looseCases() {
			t.Run(c.key(), func(t *testing.T) {
				want := c.wanted(t, recorded)
				got := target.try(t, c)
				if byCurl && c.curlFails && got.Failed {
					want = exchange{Requests: want.Requests, Failed: true}
				}
				assert.Equal(t, want, got)
			})
		}
	})
}

// Each wget has its own ways with URLs, redirects and replies. This is what it must get right all the same.
func TestLooseInputThroughWget(t *testing.T) {
	t.Parallel()
	recorded := readRecordedHTTP(t)
	compare := func(t *testing.T, server *testenv.Server, cases []looseCase) webTarget {
		target := nativeTarget(t)
		target.Dialer = server.Dialer()
		for _, c := range cases {
			t.Run(c.key(), func(t *testing.T) {
				got := target.try(t, c)
				for i, request := range got.Requests {
					got.Requests[i] = strings.NewReplacer(`Accept: */*\n`, "", `Connection: Close\n`, "").Replace(request)
				}
				assert.Equal(t, c.wanted(t, recorded), got)
			})
		}
		return target
	}
	t.Run("busybox", func(t *testing.T) {
		t.Parallel()
		// It takes no password, and this target knows no host's name.
		beyond := func(c looseCase) bool {
			return strings.Contains(c.name, "login") || strings.Contains(c.name, "LocalHost")
		}
		compare(t, busyBoxServer(t, "AllowTcpForwarding no"), slices.DeleteFunc(urlCases(), beyond))
	})
	t.Run("gnu", func(t *testing.T) {
		t.Parallel()
		server := testenv.SSHD(t, testenv.Options{Config: []string{"AllowTcpForwarding no"}, Setup: withoutCurl})
		offered := slices.DeleteFunc(nameCases(), func(c looseCase) bool { return !strings.HasPrefix(c.name, `get_url name "`) })
		target := compare(t, server, append(cookieCases(), offered...))
		got := target.try(t, looseCase{replies: []string{"HTTP/1.1 200 OK\r\nContent-Length: x\r\n\r\nok"}, words: "not a number"})
		assert.True(t, got.Failed)
		assert.Len(t, got.Requests, 1)
	})
}

func TestAServersNameStaysInTheFolder(t *testing.T) {
	t.Parallel()
	target := nativeTarget(t)
	for _, download := range []bool{true, false} {
		for _, offer := range [][2]string{
			{"filename=..", "/"}, {`filename="a/.."`, "/"}, {"filename=.", "/a/.."}, {"filename*=UTF-8''a%00b", "/"}, {"filename*=UTF-8''..%2F..", "/."},
			{"filename*0=.; filename*1=.", "/"}, {"filename*=UTF-8''..%2Findex.html", "/"}, {"filename=/", "/"},
		} {
			got := target.try(t, looseCase{
				download: download, args: fields{"url": "http://$AT" + offer[1], "dest": "$DIR"},
				replies: []string{replyWith("200 OK", "Content-Disposition: attachment; "+offer[0])},
			})
			assert.Equal(t, []string{"index.html"}, got.Files, offer)
		}
	}
	for path, want := range map[string]string{"/..%2Fa": "a", "/%2E%2E": "index.html"} {
		assert.Equal(t, []string{want}, target.try(t, looseCase{args: fields{"url": "http://$AT" + path, "dest": "$DIR"}}).Files)
	}
}

func TestAReplyThatEndsAmongItsHeadersMakesNoFile(t *testing.T) {
	t.Parallel()
	target := nativeTarget(t)
	for _, download := range []bool{true, false} {
		got := target.try(t, looseCase{
			download: download, args: fields{"dest": "$DIR/f"}, replies: []string{"HTTP/1.1 200 OK\r\nContent-Le"}, words: "ends among its headers",
		})
		assert.Empty(t, got.Files)
		assert.Len(t, got.Requests, 1)
	}
}
