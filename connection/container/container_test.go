package container_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
)

func TestCommandLines(t *testing.T) {
	for want, d := range map[string]container.Dialer{
		"docker|exec|-i|box":                            {Kind: container.Docker, Name: "box"},
		"docker|-H|a b|exec|-i|--user|u|--privileged|c": {Kind: container.Docker, Name: "c", User: "u", Flags: []string{"-H", "a b"}, ExecFlags: []string{"--privileged"}},
		"/p|exec|-i|d":                                  {Kind: container.Podman, Name: "d", Exe: "/p"},
		"buildah|run|--user|u|--|box":                   {Kind: container.Buildah, Name: "box", User: "u"},
		"kubectl|--namespace=n|--server=s|--insecure-skip-tls-verify=true|exec|-i|--container=c|p|--": {Kind: container.Kubectl, Name: "p", Flags: []string{"--namespace=n", "--server=s", "--insecure-skip-tls-verify=true"}, ExecFlags: []string{"--container=c"}},
		"lxc-attach|--clear-env|-n|c|--":                         {Kind: container.LXC, Name: "c"},
		"lxc|--project=p|exec|--mode=non-interactive|local:c|--": {Kind: container.LXD, Name: "local:c", Flags: []string{"--project=p"}},
		"incus|exec|--mode=non-interactive|r:box|--":             {Kind: container.Incus, Name: "r:box"},
		"jexec|-U|u|box":                          {Kind: container.Jail, Name: "box", User: "u"},
		"/sbin/chroot|/srv/root":                  {Kind: container.Chroot, Name: "/srv/root", Exe: "/sbin/chroot"},
		"nsenter|--all|--root|--wd|--target|1|--": {Kind: container.Setns, Name: "1"},
	} {
		argv, _, err := container.Prefix(d)
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(argv, "|"))
	}
}

func TestBadSettings(t *testing.T) {
	for want, d := range map[string]container.Dialer{
		"unknown kind":     {Name: "c"},
		"has no name":      {Kind: container.Docker},
		"taken for a flag": {Kind: container.Docker, Name: "--privileged"},
		"cannot find":      {Kind: container.Setns, Name: "c", LeaderOf: container.Jail},
		"/no/docker":       {Kind: container.Docker, Name: "c", Exe: "/no/docker"},
	} {
		_, err := d.Dial(t.Context())
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, connection.ErrUnreachable)
	}
}
