package credential_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/safety/credential"
)

// wrapper is a program's own Dialer around another.
type wrapper struct{ connection.Dialer }

func TestOfFindsNestedSecrets(t *testing.T) {
	target := connection.Target{
		Host: "web",
		Dialer: wrapper{container.Dialer{
			Name:   "web",
			Via:    &ssh.Dialer{Host: "node", Password: "login", Via: ssh.Dialer{Host: "bastion", Passphrase: "phrase"}},
			Become: &connection.Become{User: "app", Password: "tool"},
		}},
		Become: &connection.Become{Password: "task"},
	}
	assert.ElementsMatch(t, []string{"login", "phrase", "tool", "task"}, credential.Of(target))
	assert.ElementsMatch(t, []string{"login", "phrase", "tool"}, credential.Of(target.Dialer))
	assert.Equal(t, []string{"task"}, credential.Of(target.Become))
	assert.Equal(t, []string{"task"}, credential.Of(*target.Become))
}

func TestOfFindsNothingElse(t *testing.T) {
	circular := &wrapper{}
	circular.Dialer = circular
	for _, x := range []any{nil, (*connection.Become)(nil), connection.Target{}, local.Dialer{Dir: "/"}, ssh.Dialer{Host: "h"}, circular, 7} {
		assert.Empty(t, credential.Of(x), "%T", x)
	}
}
