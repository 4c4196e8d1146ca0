package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/result"
)

// fake is a cluster in memory at version 1.0, with db2 as its leader and an operator who says yes.
type fake struct {
	Upgrade
	hosts map[string]*drovertest.Host
	roles map[string]string
	out   strings.Builder

	mu  sync.Mutex
	log []string // the question, and each command that changes something
}

// test runs f in fake time. A host's own rules come before the usual ones. A restart takes ten seconds.
func test(t *testing.T, own map[string]drovertest.Rule, f func(*testing.T, *fake)) {
	synctest.Test(t, func(t *testing.T) {
		c := &fake{hosts: map[string]*drovertest.Host{}, roles: map[string]string{}}
		var all []*drovertest.Host
		add := func(name string) *drovertest.Host {
			host := drovertest.NewHost(t, name)
			if rule, ok := own[name]; ok {
				host.Add(rule)
			}
			c.hosts[name] = host
			all = append(all, host)
			return host
		}
		add("lb").Add(drovertest.Rule{Command: "./lbctl *", Run: func(_ context.Context, call drovertest.Call, _, _ io.Writer) int {
			return c.note(strings.Join(call.Argv[1:], " "))
		}})
		for _, m := range members {
			c.roles[m.name] = m.role
			host := add(m.name)
			host.Groups = []string{m.group}
			host.WriteFile("version", "1.0\n", 0o644)
			host.Add(c.appctl(m.name)...)
		}
		c.Upgrade = Upgrade{Cluster: drovertest.Inventory(all...), Version: "2.0", Out: &c.out, Ask: c.answer("yes")}
		f(t, c)
	})
}

func (c *fake) appctl(name string) []drovertest.Rule {
	return []drovertest.Rule{
		{Command: "./appctl health"},
		{Command: "./appctl status", Run: func(_ context.Context, _ drovertest.Call, stdout, _ io.Writer) int {
			fmt.Fprintf(stdout, `{"version": %q, "role": %q}`, c.version(name), c.roles[name])
			return 0
		}},
		{Command: "./appctl restart", Delay: 10 * time.Second, Run: func(context.Context, drovertest.Call, io.Writer, io.Writer) int {
			return c.note("start " + c.version(name) + " on " + name)
		}},
	}
}

func (c *fake) version(name string) string {
	text, _ := c.hosts[name].ReadFile("version")
	return strings.TrimSpace(text)
}

func (c *fake) note(line string) (exitStatus int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log = append(c.log, line)
	return 0
}

func (c *fake) answer(text string) func(context.Context, string, bool) (string, error) {
	return func(context.Context, string, bool) (string, error) {
		c.note("ask")
		return text, nil
	}
}

// upgraded is the log of an approval and of hosts that were upgraded with no trouble.
func upgraded(hosts ...string) []string {
	log := []string{"ask"}
	for _, host := range hosts {
		log = append(log, "drain "+host, "start 2.0 on "+host, "undrain "+host)
	}
	return log
}

func TestFollowersGoBeforeTheLeader(t *testing.T) {
	test(t, nil, func(t *testing.T, c *fake) {
		require.NoError(t, c.Run(t.Context()))
		assert.Equal(t, upgraded("db1", "db3", "db2", "web1", "web2"), c.log)
		assert.Equal(t, 1, c.hosts["db1"].Logins())
	})
}

func TestASecondRunHasNothingToDo(t *testing.T) {
	test(t, nil, func(t *testing.T, c *fake) {
		require.NoError(t, c.Run(t.Context()))
		c.log = nil
		c.out.Reset()
		require.NoError(t, c.Run(t.Context()))
		assert.Empty(t, c.log)
		assert.Equal(t, "Every host runs 2.0 already.\n", c.out.String())
	})
}

func TestThePlanComesBeforeAnyQuestionOrChange(t *testing.T) {
	test(t, nil, func(t *testing.T, c *fake) {
		c.Ask = func(context.Context, string, bool) (string, error) {
			assert.Empty(t, c.log)
			for _, m := range members {
				assert.Equal(t, "1.0", c.version(m.name))
			}
			for _, want := range []string{"-1.0", "+2.0", "./lbctl drain", "./appctl restart"} {
				assert.Contains(t, c.out.String(), want)
			}
			return c.answer("yes")(t.Context(), "", false)
		}
		require.NoError(t, c.Run(t.Context()))
		assert.Equal(t, upgraded("db1", "db3", "db2", "web1", "web2"), c.log)
	})
}

func TestNothingChangesWithoutApproval(t *testing.T) {
	test(t, nil, func(t *testing.T, c *fake) {
		c.Ask = c.answer("no")
		require.ErrorIs(t, c.Run(t.Context()), builtin.ErrNotApproved)
		c.Ask = nil
		require.ErrorIs(t, c.Run(t.Context()), builtin.ErrNotApproved)
		assert.Equal(t, []string{"ask"}, c.log)
		assert.Equal(t, "1.0", c.version("db1"))
	})
}

func TestAnUnhealthyHostIsRolledBackAndEndsTheUpgrade(t *testing.T) {
	own := map[string]drovertest.Rule{"db3": {Command: "./appctl health", Code: 1, Times: 4}}
	test(t, own, func(t *testing.T, c *fake) {
		var failure *result.Error
		require.ErrorAs(t, c.Run(t.Context()), &failure)
		assert.Equal(t, "db3", failure.Host)
		assert.Equal(t, "Upgrade : Check health", failure.Task.Name)
		assert.Equal(t, append(upgraded("db1"), "drain db3", "start 2.0 on db3", "start 1.0 on db3", "undrain db3"), c.log)
	})
}

func TestCtrlCRollsBackAndUndrains(t *testing.T) {
	test(t, nil, func(t *testing.T, c *fake) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(15*time.Second, cancel) // halfway through the restart of db3
		require.ErrorIs(t, c.Run(ctx), context.Canceled)
		assert.Equal(t, append(upgraded("db1"), "drain db3", "start 1.0 on db3", "undrain db3"), c.log)
	})
}

func TestARollbackThatHangsLeavesTimeToUndrain(t *testing.T) {
	own := map[string]drovertest.Rule{"db1": {Command: "./appctl restart", Delay: time.Hour}}
	test(t, own, func(t *testing.T, c *fake) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		require.ErrorIs(t, c.Run(ctx), drover.ErrFailed)
		assert.Equal(t, []string{"ask", "drain db1", "undrain db1"}, c.log)
	})
}

func TestALostHostIsUndrained(t *testing.T) {
	test(t, nil, func(t *testing.T, c *fake) {
		time.AfterFunc(15*time.Second, func() { c.hosts["db3"].SetReachable(false) })
		require.ErrorIs(t, c.Run(t.Context()), drover.ErrUnreachable)
		assert.Equal(t, append(upgraded("db1"), "drain db3", "undrain db3"), c.log)
	})
}

func TestAnElectionAfterThePlanEndsTheUpgrade(t *testing.T) {
	test(t, nil, func(t *testing.T, c *fake) {
		c.Ask = func(context.Context, string, bool) (string, error) {
			c.roles["db1"] = "leader"
			c.roles["db2"] = "follower"
			return "yes", nil
		}
		require.ErrorIs(t, c.Run(t.Context()), drover.ErrFailed)
		assert.Contains(t, c.out.String(), "Role:leader} now")
		assert.Empty(t, c.log)
	})
}

func TestTwoLeadersAreRefused(t *testing.T) {
	test(t, nil, func(t *testing.T, c *fake) {
		c.roles["db1"] = "leader"
		require.EqualError(t, c.Run(t.Context()), `the databases need one leader, and have ["db1" "db2"]`)
		assert.Empty(t, c.log)
	})
}
