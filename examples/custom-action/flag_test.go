package main

import (
	"testing"

	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
)

func TestFlagOnAFakeHost(t *testing.T) {
	host := drovertest.NewHost(t, "web1")
	host.WriteFile("/etc/flags/beta", "true\n", 0o644)
	drovertest.TestAction(t, host, Flag{Dir: "/etc/flags", Name: "beta"})
	if got, _ := host.ReadFile("/etc/flags/beta"); got != "false\n" {
		t.Errorf("the flag's file holds %q", got)
	}
}

func TestFlagInARealShell(t *testing.T) {
	drovertest.TestAction(t, local.Dialer{}, Flag{Dir: t.TempDir() + "/new", Name: "it's $odd", On: true})
}
