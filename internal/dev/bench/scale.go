//go:build linux

package main

import (
	"fmt"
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

var loads = []load{
	{"hosts x 20 templated tasks", 1000, func(n int) (int, string) { return n, strings.Repeat(hostTasks, 10) }},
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
	if _, err := b.write("count.yml", "- set_fact: {n: '{{ n | default(0) + 1 }}'}"); err != nil {
		return err
	}
	heading("On the controller", "Time", "Ten times as many", "Ratio", "Peak memory")
	for _, l := range loads {
		medians, err := b.inTurn(b.loaded(l, l.size), b.loaded(l, 10*l.size))
		if err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
		small, large := medians[0], medians[1]
		row(fmt.Sprint(l.size, " ", l.name), small, large, ratio(large, small), small.memory()+", "+large.memory())
	}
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
