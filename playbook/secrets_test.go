package playbook_test

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

const password = "hunter2"

// ownDialer is a program's Dialer, whose secret nothing marks.
type ownDialer struct {
	connection.Dialer
	Token string
}

func TestNoWayOfPrintingShowsAPassword(t *testing.T) {
	become := connection.Become{User: "visible", Password: password}
	bastion := ssh.Dialer{Host: "b", Password: password, Via: ownDialer{Token: password}}
	dialer := ssh.Dialer{Host: "visible", Passphrase: password, Keys: [][]byte{[]byte(password)}, Via: bastion, Warn: func(string) {}}
	config := playbook.Config{RemoteUser: "visible", Password: password, BecomePassword: password}
	key := playbook.VaultKey{ID: "visible", Password: password}
	for _, v := range []any{
		become, &become, dialer, &dialer, config, key, []playbook.VaultKey{key}, playbook.Settings{Config: config},
		container.Dialer{Name: "visible", Via: dialer, Become: &become}, connection.Target{Dialer: dialer, Become: &become},
	} {
		var logged bytes.Buffer
		slog.New(slog.NewTextHandler(&logged, nil)).Info("", "v", v)
		if _, careful := v.(slog.LogValuer); careful {
			slog.New(slog.NewJSONHandler(&logged, nil)).Info("", "v", v)
		}
		printed := []string{logged.String()}
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
			printed = append(printed, fmt.Sprintf(verb, v))
		}
		for _, text := range printed {
			assert.Contains(t, text, "visible")
			for _, form := range []string{password, "aHVudGVy", "0x68, 0x75", "104 117"} {
				assert.NotContains(t, text, form)
			}
		}
	}
	assert.NotContains(t, fmt.Sprintf("%#v", playbook.Loader{Config: config, Vault: []playbook.VaultKey{key}}), password)
}

func TestParsersQuoteNoData(t *testing.T) {
	for expr, data := range map[string][]string{
		"data | from_yaml":                    {"a: hunter2: b", "a: *hunter2", "a: !hunter2 b", "a: 'hunter2", "hunter2\n---\nb", "%hunter2\n---\n"},
		"data | from_yaml_all":                {"a: [hunter2"},
		"data | from_json":                    {`{"a": hunter2}`, `"hunter2" x`},
		"data | to_datetime":                  {password},
		"data | to_datetime('%B')":            {"hunter"},
		"data | human_to_bytes":               {password, "2hunter"},
		"data | filesizeformat":               {password},
		"data | urlsplit":                     {"https://me:hunter2/x@host"},
		"data is version('1.0', strict=true)": {password},
		"data.format()":                       {"{[hunter2}"},
		"[].index(data)":                      {password},
		"lookup('url', data)":                 {"http://me:hunter2/x@127.0.0.1/", "nosuch://127.0.0.1/?token=hunter2"},
		"lookup('pipe', 'exit 1; ' ~ data)":   {password},
	} {
		for _, text := range data {
			l := &playbook.Loader{FS: tree("site.yml", playOf(fmt.Sprintf("{debug: {msg: %q}, vars: {data: %q}}", "{{ "+expr+" }}", text)))}
			_, err := runOnFake(t, l)
			if assert.ErrorContains(t, err, "failed", "%s: %s", expr, text) {
				assert.NotContains(t, err.Error(), "hunter")
				assert.NotContains(t, err.Error(), "'h'")
			}
		}
	}
}

func TestMistakesInVariablesAndInventoriesQuoteNoLine(t *testing.T) {
	script := filepath.Join(t.TempDir(), "script")
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\necho '{\"all\": {\"vars\": [\"hunter2\"]}}'\n"), 0o700))
	l := playbook.Loader{FS: tree("vars.yml", "a: 1\npass: 'hunter2'x", "hosts.ini", "h1\nh2 ansible_password=x hunter2", "hosts.yml", "all:\n  vars: {p: *hunter2}")}
	for source, want := range map[string]string{"hosts.ini": "hosts.ini:2", "hosts.yml": "hosts.yml:2", script: "must be a mapping"} {
		_, err := l.Inventory(t.Context(), source)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), password)
	}
	for spec, want := range map[string]string{"@vars.yml": "vars.yml:2", "pass=x hunter2": "key=value", `{"pass": "hunter2"`: "did not find expected"} {
		_, err := l.Vars(t.Context(), spec)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), password)
	}
}

func TestAServersEchoToTheURLLookupIsMasked(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			w.Header().Set("WWW-Authenticate", `Basic realm="r"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, got, _ := r.BasicAuth()
		fmt.Fprint(w, "got ", cmp.Or(got, r.Header.Get("Authorization")))
	}))
	defer server.Close()
	for _, args := range []string{
		"url, username='me', password='hunter2', force_basic_auth=true",
		"url | replace('//', '//me:hunter2@')",
		"url, headers={'authorization': 'hunter2'}",
	} {
		task := fmt.Sprintf(`{name: show, debug: {msg: "{{ lookup('url', %s) }}"}, vars: {url: %q}}`, args, server.URL)
		rec, err := runOnFake(t, &playbook.Loader{FS: tree("site.yml", playOf(task))})
		require.NoError(t, err)
		assert.Equal(t, "got ********", drovertest.Events[*result.TaskResult](rec)[0].Msg, args)
	}
}
