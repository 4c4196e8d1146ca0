//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A load is a playbook of some size that runs on the controller alone.
type load struct {
	name  string
	size  int
	build func(size int) (hosts int, tasks string)
}

const hostTasks = `
    - set_fact: {peer: "{{ hostvars[groups.all[0]].inventory_hostname }}-{{ hostvars[inventory_hostname].role }}"}
      when: inventory_hostname in groups.all
    - assert: {that: "inventory_hostname in groups.all and hostvars[inventory_hostname].peer == 'h1-web'", quiet: true}`

func manyHosts(n int) (int, string) { return n, strings.Repeat(hostTasks, 10) }

// largest is measured only once.
var largest = load{"hosts x 20 templated tasks, one run", 10000, manyHosts}

// In serialTasks, each tenth host leaves the play. A key of the play may follow its tasks.
const serialTasks = `
    - {meta: end_host, when: "inventory_hostname[-1] == '0'"}
    - assert:
        quiet: true
        that:
          - ansible_play_hosts | length == groups.all | length - inventory_hostname[1:] | int // 10
          - ansible_play_hosts[ansible_play_hosts.index(inventory_hostname)] == inventory_hostname
          - inventory_hostname in ansible_play_hosts_all and ansible_play_hosts[0] == 'h1'
          - ansible_play_batch == [inventory_hostname]
  serial: 1`

var scaleFiles = map[string]string{
	"count.yml":                   "- set_fact: {n: '{{ n | default(0) + 1 }}'}",
	"own.yml":                     "- set_fact: {own: '{{ item }}'}",
	"roles/own/tasks/main.yml":    "- {debug: {msg: own}, changed_when: true, notify: note}\n- meta: flush_handlers",
	"roles/own/handlers/main.yml": "- {name: note, set_fact: {noted: true}}",
	"common.yml":                  "first: 1",
	"web.yml":                     "second: 2",
}

var loads = []load{
	{"hosts x 20 templated tasks", 1000, manyHosts},
	{"hosts in turn that read ansible_play_hosts", 1000, func(n int) (int, string) { return n, serialTasks }},
	{"hosts that each include their own tasks and role", 1000, func(n int) (int, string) {
		return n, `
    - {include_tasks: own.yml, loop: ["{{ inventory_hostname }}"]}
    - {include_role: {name: own}, loop: ["{{ inventory_hostname }}"]}
    - assert: {that: own == inventory_hostname and noted, quiet: true}`
	}},
	{"hosts x 20 tasks with vars_files", 1000, func(n int) (int, string) {
		return n, strings.Repeat("\n    - assert: {that: first + second == 3, quiet: true}", 20) + `
  vars_files: [common.yml, [absent.yml, "{{ role | default('web') }}.yml"]]`
	}},
	{"loop items", 20000, func(n int) (int, string) {
		return 1, fmt.Sprintf(`
    - {set_fact: {last: "{{ item }}"}, loop: "{{ range(%d) | list }}"}
    - assert: {that: last == %d}`, n, n-1)
	}},
	{"tasks", 2000, func(n int) (int, string) {
		return 1, strings.Repeat("\n    - set_fact: {n: '{{ n | default(0) + 1 }}'}", n) + fmt.Sprintf("\n    - assert: {that: n == %d}", n)
	}},
	{"includes", 5000, func(n int) (int, string) {
		return 1, fmt.Sprintf(`
    - {include_tasks: count.yml, loop: "{{ range(%d) | list }}"}
    - assert: {that: n == %d}`, n, n)
	}},
	{"results of 1 MiB that nobody registers", 100, func(n int) (int, string) {
		return 1, fmt.Sprintf(`
    - {command: head -c 1048576 /dev/zero, loop: "{{ range(%d) | list }}"}`, n)
	}},
}

func (b *bench) scale() error {
	for name, text := range scaleFiles {
		if err := os.MkdirAll(filepath.Join(b.dir, filepath.Dir(name)), 0o755); err != nil {
			return err
		}
		if _, err := b.write(name, text); err != nil {
			return err
		}
	}
	heading("On the controller", "Time", "Ten times as many", "Ratio", "Peak memory")
	for _, l := range loads {
		if err := b.scaleRow(l); err != nil {
			return err
		}
	}
	once := *b
	once.runs = 1
	return once.scaleRow(largest)
}

func (b *bench) scaleRow(l load) error {
	medians, err := b.inTurn(b.loaded(l, l.size), b.loaded(l, 10*l.size))
	if err != nil {
		return fmt.Errorf("%s: %w", l.name, err)
	}
	small, large := medians[0], medians[1]
	row(fmt.Sprint(l.size, " ", l.name), small, large, ratio(large, small), small.memory()+", "+large.memory())
	return nil
}

func (b *bench) loaded(l load, size int, flags ...string) func() (sample, error) {
	return func() (sample, error) {
		hosts, tasks := l.build(size)
		inventory, err := b.write("scale.ini", fmt.Sprintf("h[1:%d] role=web ansible_connection=local", hosts))
		if err != nil {
			return sample{}, err
		}
		playbook, err := b.write("scale.yml", "- hosts: all\n  gather_facts: false\n  tasks:"+tasks)
		if err != nil {
			return sample{}, err
		}
		return b.timed(nil, append([]string{b.drover, "-i", inventory, playbook}, flags...)...)
	}
}
