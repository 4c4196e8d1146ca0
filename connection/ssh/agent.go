package ssh

import (
	"context"
	"io"
	"net"
	"os"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// socket returns the agent that keyword names by a path or a variable, or "".
func (a *attempt) socket(keyword string) string {
	switch value := a.config.Get(keyword); {
	case value == "" || value == "SSH_AUTH_SOCK":
		return os.Getenv("SSH_AUTH_SOCK")
	case value[0] == '$' && !strings.HasPrefix(value, "${"):
		return os.Getenv(value[1:])
	}
	paths, err := a.config.Paths(keyword)
	if err != nil {
		a.warn("%v", err)
	}
	return strings.Join(paths, "")
}

// forwardedAgent returns the socket that the host may use, or "".
func (a *attempt) forwardedAgent() string {
	switch a.config.Word("forwardagent") {
	case "", "no":
		return ""
	case "yes":
		return a.socket("identityagent")
	}
	return a.socket("forwardagent")
}

// agentSigners returns the agent's keys, which work until the handshake ends.
func (c *credentials) agentSigners() []ssh.Signer {
	socket := c.socket("identityagent")
	if socket == "" {
		return nil
	}
	c.close()
	var keys []ssh.Signer
	conn, err := new(net.Dialer).DialContext(c.wire.life, "unix", socket)
	if err == nil {
		// An agent may wait for a touch, but not for longer than the server does.
		stop := context.AfterFunc(c.wire.life, func() { conn.Close() })
		c.closeAgent = func() { stop(); conn.Close() }
		keys, err = agent.NewClient(conn).Signers()
	}
	if err != nil {
		c.cannotUse("the agent", err)
	}
	return keys
}

// forwardAgent joins each agent channel that the server opens to socket.
func (c *conn) forwardAgent(socket string) {
	c.agent = true
	channels := c.client.HandleChannelOpen("auth-agent@openssh.com")
	c.work.Go(func() {
		for request := range channels {
			c.work.Go(func() { c.serveAgent(request, socket) })
		}
	})
}

func (c *conn) serveAgent(request ssh.NewChannel, socket string) {
	local, err := new(net.Dialer).DialContext(c.wire.life, "unix", socket)
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, "no agent")
		return
	}
	defer local.Close()
	remote, requests, err := request.Accept()
	if err != nil {
		return
	}
	c.work.Go(func() { ssh.DiscardRequests(requests) })
	c.work.Go(func() { _, _ = io.Copy(remote, local); remote.Close() })
	_, _ = io.Copy(local, remote)
}
