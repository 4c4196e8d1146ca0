- hosts: h1
  gather_facts: false
  vars: {d: {b: 1, a: [1, 2]}, nested: [[1, [2]], 3], word: abc, none_: null}
  tasks:
    - {name: shapes, debug: {msg: x}, loop: [1, 1.5, true, null, "", "a b", [1, a], {k: v}, "it's", "{{ d }}"]}
    - {name: items flatten once, debug: {msg: x}, with_items: "{{ nested }}"}
    - {name: items of a word, debug: {msg: x}, with_items: "{{ word }}"}
    - {name: items bare word, debug: {msg: x}, with_items: word}
    - {name: items of a dict, debug: {msg: x}, with_items: "{{ d }}", ignore_errors: true}
    - {name: items of none, debug: {msg: x}, with_items: "{{ none_ }}", ignore_errors: true}
    - {name: two lists, debug: {msg: x}, with_items: ["{{ d.a }}", "{{ d.keys() }}"]}
    - {name: list, debug: {msg: x}, with_list: "{{ nested }}"}
    - {name: dict, debug: {msg: x}, with_dict: "{{ d }}"}
    - {name: indexed, debug: {msg: x}, with_indexed_items: [a, b]}
    - {name: flattened, debug: {msg: x}, with_flattened: "{{ nested }}", ignore_errors: true}
    - {name: sequence, debug: {msg: x}, with_sequence: start=1 end=5 stride=2 format=n%02d}
    - {name: range, debug: {msg: x}, loop: "{{ range(2) | list }}"}
    - {name: keys, debug: {msg: x}, loop: "{{ d.keys() }}"}
    - {name: pairs, debug: {msg: x}, loop: "{{ d.items() }}"}
    - {name: zip, debug: {msg: x}, loop: "{{ d.a | zip(word) }}"}
    - {name: omit, debug: {msg: x}, loop: [1, "{{ omit }}", 2]}
    - {name: lines, debug: {msg: x}, with_lines: "printf 'a\\nb\\n'"}
    - {name: hosts, debug: {msg: x}, with_inventory_hostnames: "all:!h2"}
    - {name: label, debug: {msg: x}, loop: ["{{ d }}"], loop_control: {label: "{{ item.a }}"}}
    - {name: undefined item skipped, debug: {msg: x}, loop: "{{ nothing }}", when: nothing is defined}
    - {name: undefined member skipped, debug: {msg: x}, with_items: "{{ d.z.y }}", when: false}
    - {name: "name {{ item }}", debug: {msg: x}, loop: [1]}
    - {name: task vars see item, debug: {msg: x}, loop: [1], vars: {v: "{{ item + 1 }}"}, loop_control: {label: "{{ v }}"}}
