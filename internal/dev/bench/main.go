//go:build linux

// Command bench measures drover beside its peers, against OpenSSH on loopback,
// and prints the tables of docs/performance.md. Run it from the repository's root:
//
//	go run ./internal/dev/bench [-runs 3] [-delay 25ms] [section...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/drover/drover/internal/dev/testenv"
)

// bench is what the sections share.
type bench struct {
	runs    int
	delay   time.Duration
	ansible string // the peers' ansible-playbook
	mitogen string // the folder of Mitogen's strategies
	alone   bool

	dir    string
	drover string // the drover-playbook that was built
	server *testenv.Server
}

type section struct {
	name string
	run  func(*bench) error
}

// Those that measure a child's memory come first: a child's peak starts at its parent's.
var sections = []section{
	{"scale", (*bench).scale},
	{"idioms", (*bench).idioms},
	{"file", (*bench).largeFile},
	{"journal", (*bench).journal},
	{"playbooks", (*bench).playbooks},
	{"trips", (*bench).roundTrips},
	{"far", (*bench).far},
	{"idle", (*bench).idleHosts},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == floorCommand {
		if err := floor(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	var b bench
	flag.IntVar(&b.runs, "runs", 3, "how many runs each median is of")
	flag.DurationVar(&b.delay, "delay", 0, "the round-trip time of the link in the playbooks section")
	flag.StringVar(&b.ansible, "ansible", "/usr/bin/ansible-playbook", "the peers' command")
	flag.StringVar(&b.mitogen, "mitogen", "/usr/lib/python3/dist-packages/ansible_mitogen/plugins/strategy", "the folder of Mitogen's strategies")
	flag.BoolVar(&b.alone, "alone", false, "leave out Ansible and Mitogen")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(wanted []string) (err error) {
	for _, name := range wanted {
		if !slices.ContainsFunc(sections, func(s section) bool { return s.name == name }) {
			return fmt.Errorf("no section is named %q: there are scale, idioms, file, journal, playbooks, trips, far and idle", name)
		}
	}
	if b.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	if b.dir, err = os.MkdirTemp("", "drover-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.setUp(); err != nil {
		return err
	}
	defer b.server.Close()
	for _, s := range sections {
		if len(wanted) > 0 && !slices.Contains(wanted, s.name) {
			continue
		}
		if err := s.run(b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (b *bench) setUp() (err error) {
	b.drover = b.path("drover-playbook")
	if out, err := exec.Command("go", "build", "-o", b.drover, "./examples/drover-playbook").CombinedOutput(); err != nil {
		return fmt.Errorf("building drover-playbook: %w\n%s", err, out)
	}
	b.server, err = testenv.StartSSHD(testenv.Options{Users: []testenv.User{{Name: "app"}}, Setup: `
printf 'Defaults !fqdn\nroot ALL=(ALL) ALL\n' >/etc/sudoers; echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts`})
	return err
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// write makes a scratch file and returns its path.
func (b *bench) write(name, content string) (string, error) {
	return b.path(name), os.WriteFile(b.path(name), []byte(content), 0o644)
}

// link returns the port of a way to the server that has the given round-trip time.
func (b *bench) link(delay time.Duration) (port int, release func(), err error) {
	if delay == 0 {
		return b.server.Port, func() {}, nil
	}
	relay, err := testenv.StartRelay(b.server.Addr())
	if err != nil {
		return 0, nil, err
	}
	relay.SetRoundTrip(delay)
	return relay.Port, func() { relay.Close() }, nil
}

// inventory writes one with hosts that all lead to the server.
func (b *bench) inventory(hosts, port int) (string, error) {
	s := b.server
	return b.write("hosts.ini", fmt.Sprintf(`h[1:%d]
[all:vars]
ansible_host=%s
ansible_port=%d
ansible_user=%s
ansible_ssh_private_key_file=%s
ansible_ssh_common_args=-o UserKnownHostsFile=%s
ansible_python_interpreter=/usr/bin/python3
`, hosts, s.Host, port, s.User, s.KeyFile, s.KnownHostsFile))
}
