package connection_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/ssh"
)

// tokenDialer is a program's own, which takes no care of its secret.
type tokenDialer struct {
	connection.Dialer
	Token string
}

func TestSettingsPrintNoSecret(t *testing.T) {
	const secret = "hunter2"
	become := &connection.Become{User: "app", Password: secret}
	remote := ssh.Dialer{
		Host: "web", Password: secret, Passphrase: secret, Keys: [][]byte{[]byte(secret)}, Via: tokenDialer{Token: secret},
		Options: []string{"SetEnv=TOKEN=" + secret}, Args: []string{"-o", "ProxyCommand=sshpass -p " + secret}, Warn: func(string) {},
	}
	inside := container.Dialer{Name: "web", Via: remote, Become: become, Flags: []string{"--token=" + secret}, ExecFlags: []string{"-e", secret}}
	own := connection.Target{Host: "web", Dialer: tokenDialer{Token: secret}, Become: become}
	for _, v := range []any{*become, become, remote, &remote, inside, own, &own, []connection.Target{{Host: "web", Dialer: inside}}} {
		var out strings.Builder
		fmt.Fprintf(&out, "%v %+v %#v %s %q %d %x\n", v, v, v, v, v, v, v)
		slog.New(slog.NewTextHandler(&out, nil)).Info("text", "v", v)
		if _, isList := v.([]connection.Target); !isList {
			slog.New(slog.NewJSONHandler(&out, nil)).Info("json", "v", v)
		}
		for _, form := range []string{secret, "aHVudGVyMg", "104 117 110", "0x68, 0x75", "68756e"} {
			assert.NotContains(t, out.String(), form)
		}
		assert.Regexp(t, "web|app", out.String())
	}
	lease := new(connection.Pool).Bind(connection.Target{Dialer: remote})
	assert.NotContains(t, fmt.Sprintf("%+v %#v", lease, lease), secret)
}

func TestSettingsSurviveJSON(t *testing.T) {
	stored := container.Dialer{Name: "web", Flags: []string{"--token=t"}, Become: &connection.Become{Password: "hunter2"}}
	encoded, err := json.Marshal(stored)
	require.NoError(t, err)
	var read container.Dialer
	require.NoError(t, json.Unmarshal(encoded, &read))
	assert.Equal(t, stored, read)
}
