//go:build linux

package main

import (
	"fmt"
	"strconv"
	"strings"
)

// templateIdioms are ways to use variables and templates whose cost is easily quadratic.
var templateIdioms = []load{
	{"items appended to a list", 2000, building("{{ v | default([]) + [item] }}", "v == range(SIZE) | list", "")},
	{"items appended unless in the list", 2000, building("{{ v | default([]) + [item] }}", "v == range(SIZE) | list", "when: item not in v | default([])")},
	{"names appended, then unique", 2000, building("{{ (v | default([]) + ['n' ~ item, 'N0']) | unique }}", "v | length == SIZE", "")},
	{"dictionaries appended, registered", 2000, building("{{ v | default([]) + [{'n': item}] }}",
		"v[-1].n == SIZE - 1 and r.results[9].ansible_facts.v | length == 10", "register: r")},
	{"keys combined, with a condition", 2000, building("{{ v | default({}) | combine({item: 1}) }}",
		"v | list == range(SIZE) | list", "when: item not in v | default({})")},
	{"keys updated recursively", 2000, building("{{ v | default({}) | combine({'in': {item // 2: item} }, recursive=true) }}",
		"v.in.values() | list == range(1, SIZE, 2) | list", "")},
	{"items appended to a text", 2000, building("{{ v | default('') }}{{ item }},", "v == range(SIZE) | join(',') ~ ','", "")},
	{"items that read a derived dictionary", 2000, onOneHost(`
    - assert: {that: "next[item] == item + 1", quiet: true}
      loop: "{{ range(SIZE) | list }}"
      vars: {next: "{{ dict(range(SIZE) | zip(range(1, SIZE + 1))) }}"}`)},
	{"tasks that read a derived list", 2000, func(n int) (int, string) {
		return 1, fmt.Sprintf(`
    - vars: {names: "{{ range(%d) | map('string') | list }}"}
      block:`, n) + strings.Repeat("\n        - assert: {that: \"names[7] == '7'\", quiet: true}", n)
	}},
	{"hosts that read a list derived from hostvars", 1000, func(n int) (int, string) {
		return n, fmt.Sprintf(`
    - assert: {that: "roles | length == %d and roles[-1] == 'web'", quiet: true}
      vars: {roles: "{{ groups.all | map('extract', hostvars, 'role') | list }}"}`, n)
	}},
	{"csvfile lookups in as many rows", 2000, lookingUp("", ",", "'csvfile', 'k' ~ item, delimiter=','")},
	{"ini lookups in as many keys", 2000, lookingUp(`[global]\n`, "=", "'ini', 'k' ~ item")},
	{"keys popped in a template", 20000, onOneHost(`
    - set_fact: {left: "{% set d = dict(range(SIZE) | zip(range(SIZE))) %}{% for k in range(SIZE - 1) %}{% set _ = d.pop(k) %}{% endfor %}{{ d }}"}
    - assert: {that: "left == {SIZE - 1: SIZE - 1}"}`)},
	{"characters indexed and sliced in a template", 20000, onOneHost(`
    - set_fact: {copy: "{% set s = 'aé' * SIZE %}{% for i in range(0, s | length, 2) %}{{ s[i] }}{{ s[i + 1:i + 2] }}{% endfor %}"}
    - assert: {that: "copy == 'aé' * SIZE"}`)},
}

// onOneHost builds tasks in which SIZE stands for the size.
func onOneHost(tasks string) func(int) (int, string) {
	return func(n int) (int, string) { return 1, strings.ReplaceAll(tasks, "SIZE", strconv.Itoa(n)) }
}

// building builds a loop that sets v to step for each item, and then checks it.
func building(step, check, keyword string) func(int) (int, string) {
	return onOneHost(fmt.Sprintf(`
    - set_fact: {v: "%s"}
      loop: "{{ range(SIZE) | list }}"
      %s
    - assert: {that: "%s"}`, step, keyword, check))
}

// lookingUp builds a task that writes a table, and a loop that looks up each of its keys.
func lookingUp(header, separator, arguments string) func(int) (int, string) {
	return onOneHost(`
    - copy: {dest: "{{ playbook_dir }}/table", content: "` + header + `{% for i in range(SIZE) %}k{{ i }}` + separator + `v{{ i }}\n{% endfor %}"}
    - assert: {that: "lookup(` + arguments + `, file='table') == 'v' ~ item", quiet: true}
      loop: "{{ range(SIZE) | list }}"`)
}

func (b *bench) idioms() error {
	heading("In variables and templates", "Time", "Ten times as many", "Ratio", "Peak memory")
	for _, l := range templateIdioms {
		if err := b.scaleRow(l); err != nil {
			return err
		}
	}
	return nil
}
