//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A contender is a program that takes ansible-playbook's arguments.
type contender struct {
	name, program string
	env, flags    []string
}

func (b *bench) contenders() []contender {
	all := []contender{{name: "drover", program: b.drover, env: []string{"DROVER_ANSIBLE=" + b.ansible}}}
	if b.alone {
		return all
	}
	return append(all,
		contender{name: "Mitogen", program: b.ansible, env: []string{"ANSIBLE_STRATEGY=mitogen_linear", "ANSIBLE_STRATEGY_PLUGINS=" + b.mitogen}},
		// Each host gets a master connection of its own, as it would at an address of its own.
		contender{name: "Ansible, pipelining", program: b.ansible, env: []string{
			"ANSIBLE_PIPELINING=1", "ANSIBLE_SSH_ARGS=-o ControlMaster=auto -o ControlPersist=60 -o ControlPath=" + b.path("master-{{inventory_hostname}}"),
		}})
}

// A work is a playbook, on an empty folder or on the one that its first run left.
type work struct {
	name, playbook string
	again          bool
}

var works = []work{
	{"commands.yml", "commands.yml", false},
	{"converge.yml, first run", "converge.yml", false},
	{"converge.yml, unchanged", "converge.yml", true},
	{"modules.yml", "modules.yml", false},
}

func (b *bench) playbooks() error {
	port, release, err := b.link(b.delay)
	if err != nil {
		return err
	}
	defer release()
	inventory, err := b.inventory(playHosts, port)
	if err != nil {
		return err
	}
	titles := []any{fmt.Sprintf("%d hosts, %v link", playHosts, b.delay), "floor"}
	for _, c := range b.contenders() {
		titles = append(titles, c.name)
	}
	heading(titles...)
	for _, w := range works {
		if err := b.compare(w, inventory, port); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func (b *bench) compare(w work, inventory string, port int) error {
	var runs []func() (sample, error)
	var first string
	for _, c := range b.contenders() {
		runs = append(runs, func() (sample, error) {
			s, did, err := b.play(c, w, inventory)
			if first == "" {
				first = did
			}
			if err == nil && did != first {
				err = fmt.Errorf("%s did other work than drover:\n%s\n%s", c.name, did, first)
			}
			return s, err
		})
	}
	if w.playbook == "commands.yml" {
		s := b.server
		runs = append(runs, func() (sample, error) {
			return b.timed(nil, "/proc/self/exe", floorCommand, fmt.Sprint(s.Host, ":", port), s.User, s.KeyFile, s.KnownHostsFile)
		})
	}
	medians, err := b.inTurn(runs...)
	if err != nil {
		return err
	}
	ours, peers := medians[0], medians[1:len(b.contenders())]
	cells := []any{w.name, "", ours}
	if floor := medians[1+len(peers):]; len(floor) > 0 {
		cells[1], cells[2] = floor[0], fmt.Sprintf("%v (%s the floor)", ours, ratio(ours, floor[0]))
	}
	for _, peer := range peers {
		cells = append(cells, fmt.Sprintf("%v (%s)", peer, ratio(peer, ours)))
	}
	row(cells...)
	return nil
}

// play times one run, and sums up what it did by its recap and the files that it left.
func (b *bench) play(c contender, w work, inventory string) (s sample, did string, err error) {
	dir := b.path("work")
	if !w.again {
		if err := emptied(dir); err != nil {
			return s, "", err
		}
	}
	defer b.closeMasters()
	argv := []string{c.program, "-i", inventory, "-e", "workdir=" + dir, "testdata/bench/" + w.playbook}
	if s, err = b.timed(c.env, append(argv, c.flags...)...); err != nil {
		return s, "", err
	}
	_, recap, _ := strings.Cut(s.stdout, "PLAY RECAP")
	files, err := digest(dir)
	return s, strings.Join(strings.Fields(recap)[1:], " ") + " files=" + files, err
}

// closeMasters ends the connections that Ansible keeps, so that every run logs in.
func (b *bench) closeMasters() {
	sockets, _ := filepath.Glob(b.path("master-*"))
	for _, socket := range sockets {
		_ = exec.Command("ssh", "-F", "none", "-S", socket, "-O", "exit", b.server.Host).Run() // It may have ended already.
	}
}

// digest sums up the names, modes and contents of all that is under dir.
func digest(dir string) (string, error) {
	sum := sha256.New()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(filepath.Join(dir, name))
		}
		fmt.Fprintf(sum, "%q %v %q\n", name, info.Mode(), content)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
