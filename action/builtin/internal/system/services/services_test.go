package services

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/run/ability"
)

func TestSystemdProperties(t *testing.T) {
	assert.Equal(t, map[string]string{"ExecStart": "{ argv[]=sh -c a\nActiveState=b ; pid=0 }", "ActiveState": "active", "Description": "a=b"},
		systemdProperties([]string{"ActiveState=active", "ExecStart={ argv[]=sh -c a", "ActiveState=b ; pid=0 }", "Description=a=b"}))
}

func TestRedHatsListOfServices(t *testing.T) {
	assert.Equal(t, map[string]ability.ServiceState{
		"crond": {Name: "crond", State: "running", Source: "sysv"},
		"ntpd":  {Name: "ntpd", State: "stopped", Source: "sysv"},
	}, serviceFactsOf(probe.Answers{"scripts": "crond (pid  12) is running...\nntpd is stopped\nConfigured devices:\n"}))
}
