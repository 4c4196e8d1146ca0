package rollout_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/examples/rollout"
)

// server is a fake host on which appctl succeeds, unless one of rules says otherwise.
func server(t *testing.T, name string, rules ...drovertest.Rule) *drovertest.Host {
	host := drovertest.NewHost(t, name, append(rules, drovertest.Rule{Command: "appctl *"})...)
	host.WriteFile("/etc/app/version", "1.0", 0o644)
	return host
}

func upgrade(t *testing.T, hosts ...*drovertest.Host) error {
	_, err := new(drover.Runner).Run(t.Context(), drovertest.Inventory(hosts...), rollout.Play("2.0"))
	return err
}

func TestHandlerRunsOnce(t *testing.T) {
	web1 := server(t, "web1")
	if err := upgrade(t, web1); err != nil {
		t.Fatal(err)
	}
	if got, want := web1.Commands(), []string{"appctl install 2.0", "appctl restart", "appctl health"}; !slices.Equal(got, want) {
		t.Errorf("ran %q, want %q", got, want)
	}
	if version, _ := web1.ReadFile("/etc/app/version"); version != "2.0" {
		t.Errorf("the version is %q", version)
	}
}

func TestFailingHealthCheckRollsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web1, web2, began := server(t, "web1", drovertest.Rule{Command: "appctl health", Code: 1}), server(t, "web2"), time.Now()
		if err := upgrade(t, web1, web2); !errors.Is(err, drover.ErrFailed) {
			t.Fatalf("got %v", err)
		}
		if ran := web1.Commands(); ran[len(ran)-1] != "appctl rollback" || web2.Logins() > 0 {
			t.Errorf("web1 ran %q, and web2 %q", ran, web2.Commands())
		}
		if waited := time.Since(began); waited != 30*time.Minute {
			t.Errorf("gave up after %v", waited)
		}
	})
}

func TestUnreachableHostStopsTheRollout(t *testing.T) {
	web1, web2, web3 := server(t, "web1"), server(t, "web2"), server(t, "web3")
	web2.SetReachable(false)
	if err := upgrade(t, web1, web2, web3); !errors.Is(err, drover.ErrUnreachable) {
		t.Fatalf("got %v", err)
	}
	if len(web1.Commands()) == 0 || len(web3.Commands()) > 0 {
		t.Errorf("web1 ran %q, and web3 %q", web1.Commands(), web3.Commands())
	}
}
