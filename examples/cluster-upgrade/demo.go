package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/inventory"
)

// appctl stands in for a service. It keeps its state in files.
const appctl = `#!/bin/sh
case $1 in
status) printf '{"version": "%s", "role": "%s"}\n' "$(cat running)" "$(cat role)" ;;
restart) : >running && sleep 1 && cp version running ;;
health) test -s running && ! cmp -s running broken || { echo "not ready" >&2; exit 1; } ;;
*) exit 2 ;;
esac
`

// lbctl stands in for a load balancer. It has a file for each host that is drained.
const lbctl = `#!/bin/sh
case $1 in
drain) touch "drained-$2" ;;
undrain) rm -f "drained-$2" ;;
*) exit 2 ;;
esac
`

type member struct{ name, group, role string }

var members = []member{
	{"db1", "db", "follower"},
	{"db2", "db", "leader"},
	{"db3", "db", "follower"},
	{"web1", "web", "web"},
	{"web2", "web", "web"},
}

// demo is a cluster of SSH servers in this process, each with a home in one temporary folder.
type demo struct {
	dir       string
	servers   []*drovertest.SSHServer
	inventory inventory.Inventory
}

// startDemo starts a cluster at version 1.0. On the host unhealthy, if any, 2.0 does not work.
func startDemo(unhealthy string) (_ *demo, err error) {
	if unhealthy != "" && !slices.ContainsFunc(members, func(m member) bool { return m.name == unhealthy }) {
		return nil, fmt.Errorf("the cluster has no database or web host %q", unhealthy)
	}
	dir, err := os.MkdirTemp("", "drover-cluster-")
	if err != nil {
		return nil, err
	}
	d := &demo{dir: dir}
	defer func() {
		if err != nil {
			d.close()
		}
	}()
	for _, m := range members {
		files := map[string]string{"appctl": appctl, "role": m.role, "version": "1.0\n", "running": "1.0\n"}
		if m.name == unhealthy {
			files["broken"] = "2.0\n"
		}
		if err := d.add(m.name, files, m.group); err != nil {
			return nil, err
		}
	}
	return d, d.add("lb", map[string]string{"lbctl": lbctl})
}

func (d *demo) add(name string, files map[string]string, groups ...string) error {
	server, err := drovertest.NewSSHServer(filepath.Join(d.dir, name))
	if err != nil {
		return err
	}
	d.servers = append(d.servers, server)
	// For a real host: ssh.Dialer{Host: "db1.example.org"}.
	d.inventory.Hosts = append(d.inventory.Hosts, inventory.Host{Name: name, Groups: groups, Dialer: server.Dialer()})
	for file, content := range files {
		if err := os.WriteFile(filepath.Join(server.Home, file), []byte(content), 0o700); err != nil {
			return err
		}
	}
	return nil
}

// describe prints the cluster's state, which it reads from the files and not through drover.
func (d *demo) describe(out io.Writer) {
	fmt.Fprintln(out, "\nThe cluster now:")
	for _, m := range members {
		state := "serving"
		if _, err := os.Stat(filepath.Join(d.dir, "lb", "drained-"+m.name)); err == nil {
			state = "DRAINED"
		}
		running, _ := os.ReadFile(filepath.Join(d.dir, m.name, "running")) // No version is shown if none runs.
		fmt.Fprintf(out, "  %-5s %-9s %-4s %s\n", m.name, m.role, strings.TrimSpace(string(running)), state)
	}
}

func (d *demo) close() {
	for _, server := range d.servers {
		server.Close()
	}
	os.RemoveAll(d.dir)
}
