package python_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/internal/dev/pyhost"
	"github.com/drover/drover/internal/dev/testenv"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

func TestURIModuleGetsTheControllersFile(t *testing.T) {
	t.Parallel()
	// The target cannot forward and has only wget, which cannot send a body.
	server := testenv.SSHD(t, testenv.Options{
		Config: []string{"AllowTcpForwarding no", "SetEnv HOME=$DIR/home PATH=$DIR/bin TMPDIR=$DIR/tmp"},
		Setup:  "mkdir bin tmp; ln -s /usr/bin/* bin; rm bin/curl; echo the target >own",
	})
	bodies := make(chan string, 10)
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- r.Method + " " + string(body)
	}))
	defer site.Close()
	dir, payload := t.TempDir(), strings.Repeat("\x00\xff{{ 1 }}\r\n", 30_000)
	pyhost.Write(t, dir, "files/it's $here", payload)
	host := inventory.Host{Name: "h", Dialer: server.Dialer(), Vars: map[string]any{
		"ansible_python_interpreter": pyhost.DebianPython, "site": site.URL, "own": server.Dir + "/own",
	}}
	put := func(options string) *result.TaskResult {
		task := `{uri: {url: "{{ site }}", method: PUT, use_proxy: false, ` + options + `}}`
		return playOne(t, host, pyhost.Write(t, dir, "site.yml", "- {hosts: h, gather_facts: false, tasks: ["+task+"]}"))
	}

	for options, want := range map[string]string{
		`src: "it's $here"`:                  payload,
		`src: "it's $here", ciphers: [ALL]`:  payload,
		`src: "{{ own }}", remote_src: true`: "the target\n",
	} {
		res := put(options)
		require.Equal(t, result.OK, res.Status, "%s: %s", options, res.Msg)
		assert.Equal(t, "python", res.Via, options)
		assert.True(t, <-bodies == "PUT "+want, options)
	}
	assert.Contains(t, put(`src: absent`).Msg, "absent")
	// The module would send the target's file of that name.
	assert.Contains(t, put(`body_format: form-multipart, body: {f: {filename: "{{ own }}"}}`).Msg, "a form's file")
	assert.Empty(t, bodies)
	left, err := os.ReadDir(filepath.Join(server.Dir, "tmp"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

// playOne returns the result of a playbook's only task.
func playOne(t *testing.T, host inventory.Host, name string) (res *result.TaskResult) {
	loader := playbook.Loader{Config: playbook.Config{AnsibleCore: testenv.Ansible(t)}}
	plays, err := loader.Load(t.Context(), name)
	require.NoError(t, err)
	keep := result.On(func(_ context.Context, r *result.TaskResult) error { res = r; return nil })
	_, err = (&drover.Runner{Callbacks: []result.Handler{keep}}).Run(t.Context(), inventory.Inventory{Hosts: []inventory.Host{host}}, plays...)
	require.NotNil(t, res, "%v", err)
	return res
}
