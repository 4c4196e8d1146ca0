package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/websocket"

	"github.com/drover/drover/internal/dev/testenv"
)

// newCluster starts as much of a Kubernetes API server as "kubectl exec" needs, from release 1.30 on.
// A pod's commands run on this machine, with $EXTRA saying where and as whom kubectl asked for them.
func newCluster(t *testing.T, name string) string {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]string{
		"/api":    `{"kind": "APIVersions", "versions": ["v1"]}`,
		"/apis":   `{"kind": "APIGroupList", "groups": []}`,
		"/api/v1": `{"kind": "APIResourceList", "groupVersion": "v1", "resources": [{"name": "pods", "kind": "Pod", "namespaced": true}]}`,
		"/api/v1/namespaces/{namespace}/pods/box": `{"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "box", "namespace": "NAMESPACE"},
			"spec": {"containers": [{"name": "first"}, {"name": "second"}]}}`,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, strings.ReplaceAll(answer, "NAMESPACE", r.PathValue("namespace")))
		})
	}
	mux.Handle("/api/v1/namespaces/{namespace}/pods/box/exec", websocket.Server{Handler: func(ws *websocket.Conn) {
		r := ws.Request()
		who := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if user, password, ok := r.BasicAuth(); ok {
			who = user + ":" + password
		}
		who = strings.ReplaceAll(who, "hunter2", "given") // The output would mask it.
		argv := r.URL.Query()["command"]
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Env = []string{"PATH=/usr/bin:/bin", fmt.Sprintf("EXTRA=%s/%s/%s as %s", name, r.PathValue("namespace"), r.FormValue("container"), who)}
		runBehind(ws, cmd)
	}})
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// The channels of Kubernetes' protocol for commands. Each message starts with one.
const (
	inputChannel = iota
	outputChannel
	errorChannel
	statusChannel
)

type channelWriter struct {
	ws      *websocket.Conn
	channel byte
}

func (w channelWriter) Write(p []byte) (int, error) {
	return len(p), websocket.Message.Send(w.ws, append([]byte{w.channel}, p...))
}

func runBehind(ws *websocket.Conn, cmd *exec.Cmd) {
	cmd.Stdout = channelWriter{ws, outputChannel}
	cmd.Stderr = channelWriter{ws, errorChannel}
	input, err := cmd.StdinPipe()
	if err != nil {
		return
	}
	go func() {
		defer input.Close()
		var message []byte
		for websocket.Message.Receive(ws, &message) == nil && message[0] == inputChannel {
			_, _ = input.Write(message[1:]) // The command may have ended.
		}
	}()
	if cmd.Run() == nil {
		_, _ = io.WriteString(channelWriter{ws, statusChannel}, `{"status": "Success"}`) // kubectl may have ended.
	}
}

// kubeconfig returns one with a context for each cluster. Its user has the token "filed".
func kubeconfig(current string, clusters map[string]string) string {
	var servers, contexts []string
	for name, url := range clusters {
		servers = append(servers, fmt.Sprintf(`{"name": %q, "cluster": {"server": %q, "insecure-skip-tls-verify": true} }`, name, url))
		contexts = append(contexts, fmt.Sprintf(`{"name": %q, "context": {"cluster": %[1]q, "user": "u"} }`, name))
	}
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": %q, "clusters": [%s], "contexts": [%s],
		"users": [{"name": "u", "user": {"token": "filed"} }]}`, current, strings.Join(servers, ","), strings.Join(contexts, ","))
}

func TestRealKubectlTakesItsOptions(t *testing.T) {
	testenv.Integration(t)
	kubectl, err := exec.LookPath("kubectl")
	require.NoError(t, err)
	clusters := map[string]string{"live": newCluster(t, "live"), "test": newCluster(t, "test")}
	inline, err := json.Marshal(map[string]any{"ansible_kubectl_kubeconfig": json.RawMessage(kubeconfig("test", clusters))})
	require.NoError(t, err)

	for _, tt := range []struct{ name, env, vars, want string }{
		{"defaults", "", "", "live/default/first as filed"},
		{"context", "K8S_AUTH_CONTEXT=test K8S_AUTH_NAMESPACE=web K8S_AUTH_CONTAINER=second", "", "test/web/second as filed"},
		{"variable over environment", "K8S_AUTH_NAMESPACE=web", "ansible_kubectl_namespace=db", "live/db/first as filed"},
		{"file", "K8S_AUTH_KUBECONFIG=other", "", "test/default/first as filed"},
		{"dictionary", "KUBECONFIG=.kube/config", string(inline), "test/default/first as filed"},
		{"token", "K8S_AUTH_TOKEN=hunter2", "", "live/default/first as given"},
		{"token and file", "K8S_AUTH_KUBECONFIG=other", "ansible_kubectl_token=hunter2", "test/default/first as given"},
		{"token and missing file", "K8S_AUTH_KUBECONFIG=absent", "ansible_kubectl_token=hunter2", "absent: no such file"},
		{"token and no cluster", "KUBECONFIG=absent K8S_AUTH_TOKEN=hunter2", "", "needs a kubeconfig"},
		{
			"token and server", "KUBECONFIG=absent K8S_AUTH_API_KEY=hunter2 K8S_AUTH_VERIFY_SSL=no K8S_AUTH_HOST=" + clusters["test"], "",
			"test/default/first as given",
		},
		{"password", "K8S_AUTH_USERNAME=me K8S_AUTH_PASSWORD=hunter2", "", "live/default/first as me:given"},
		{"environment", "", `{"ansible_kubectl_local_env_vars": {"KUBECONFIG": "other", "KEY": "hunter2"} }`, "test/default/first as filed"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			cmd := prepare(t, whoAndWhere, "-i", "box,", "-c", "kubectl", "-e", tt.vars)
			for name, text := range map[string]string{
				".kube/config": kubeconfig("live", clusters),
				"other":        kubeconfig("test", clusters),
				"bin/kubectl":  "#!/bin/sh\necho \"$@\" >>$HOME/arguments; exec " + kubectl + ` "$@"`,
				"arguments":    "",
			} {
				file := filepath.Join(cmd.Dir, name)
				require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
				require.NoError(t, os.WriteFile(file, []byte(text), 0o700))
			}
			temporary := t.TempDir()
			cmd.Env = slices.Concat(cmd.Env, strings.Fields(tt.env), []string{"TMPDIR=" + temporary, "PATH=" + cmd.Dir + "/bin:" + os.Getenv("PATH")})
			out, _ := cmd.CombinedOutput()
			assert.Contains(t, string(out), tt.want)

			arguments, err := os.ReadFile(filepath.Join(cmd.Dir, "arguments"))
			require.NoError(t, err)
			assert.NotRegexp(t, "hunter2|filed", string(arguments))
			left, err := os.ReadDir(temporary)
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}

func TestRealKubectlCarriesFilesAndFailures(t *testing.T) {
	testenv.Integration(t)
	cmd := prepare(t, `- hosts: all
  tasks:
    - copy: {src: sent, dest: "{{ playbook_dir }}/there"}
    - fetch: {src: "{{ playbook_dir }}/there", dest: back, flat: true}
    - {shell: sleep 600, timeout: 1, ignore_errors: true}
    - {shell: echo said >&2; exit 3, register: ran, failed_when: "ran.rc != 3 or ran.stderr != 'said'"}
`, "-i", "box,", "-c", "kubectl", "-e", "ansible_kubectl_kubeconfig=config ansible_kubectl_token=hunter2")
	sent := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent) // It never fails.
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "sent"), sent, 0o600))
	config := kubeconfig("live", map[string]string{"live": newCluster(t, "live")})
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "config"), []byte(config), 0o600))

	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	back, err := os.ReadFile(filepath.Join(cmd.Dir, "back"))
	require.NoError(t, err)
	assert.True(t, slices.Equal(sent, back))
}
