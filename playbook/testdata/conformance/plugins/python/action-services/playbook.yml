- hosts: h1
  gather_facts: false
  tasks:
    - name: the task
      probe: {do: describe, data: {z: 1, a: 2}}
      check_mode: true
      register: r
    - assert: {that: ["r.keys_seen == ['z', 'a']", "r.modes == [true, false]", "r.title == 'the task'", "r.needle == playbook_dir ~ '/files/note'"]}
    - name: a module
      probe: {do: module, name: ansible.legacy.file, args: {path: "{{ workdir }}/dir", state: directory}}
      loop: [first, again]
    - name: a module in check mode
      probe: {do: module, name: file, args: {path: "{{ workdir }}/never", state: touch}}
      check_mode: true
    - name: a module with the task's environment
      probe: {do: module, name: command, args: {_raw_params: echo $WORD, _uses_shell: true}}
      environment: {WORD: bird}
      register: r
    - assert: {that: ["r.stdout_lines == ['bird']", "(workdir ~ '/never') is not exists"]}
    - name: a module that fails
      probe: {do: module, name: command, args: {argv: ["false"]}}
      ignore_errors: true
    - name: the module of the plugin's own name, which cannot add a host
      wrapped: {word: bird}
      register: r
    - assert: {that: ["r.wrapped and r.word == 'bird'", "'intruder' not in groups.all"]}
    - name: an async job
      probe: {do: module, name: command, args: {argv: [echo, later]}}
      async: 30
      poll: 1
      register: r
    - assert: {that: "r.stdout == 'later'"}
    - name: a builtin action
      probe: {do: action, name: template, args: {src: t.j2, dest: "{{ workdir }}/t"}}
      loop: [first, again]
    - name: a builtin action that is extended
      stamped_copy: {content: made, dest: "{{ workdir }}/c"}
      loop: [first, again]
    - assert: {that: ["lookup('file', workdir ~ '/t') == 'given h1'", "lookup('file', workdir ~ '/c') == 'made by h1'"]}
    - name: a builtin action of which a method is replaced
      private_copy: {src: note, dest: "{{ workdir }}/private"}
    - {stat: {path: "{{ workdir }}/private"}, register: r}
    - name: variables that the plugin has changed in place
      probe: {do: edit, dest: "{{ workdir }}/size"}
      vars: {settings: {size: 1, owner: "{{ inventory_hostname }}"}}
    - name: the author's template, handed back
      probe: {do: pass_on, name: address}
      vars: {address: "https://{{ inventory_hostname }}"}
    - name: a builtin action that takes conditions
      probe: {do: action, name: assert, args: {that: ["1 + 1 == 3"]}}
      ignore_errors: true
    - assert: {that: ["r.stat.mode == '0600'", "lookup('file', workdir ~ '/size') == '99 h1'", "passed_on == 'https://h1'"]}
    - {probe: {do: return, unreachable: true, msg: gone}, ignore_unreachable: true}
    - name: a command, also in check mode
      probe: {do: command, text: "cat; echo; exit 3", stdin: input}
      check_mode: true
      register: r
    - assert: {that: ["r.got.rc == 3", "r.got.stdout_lines == ['input']"]}
    - name: files in both directions
      probe: {do: transfer, dest: "{{ workdir }}/out"}
      register: r
    - assert: {that: ["r.content == [255, 114, 97, 110]", "r.size == 4", r.folder is not exists, "(workdir ~ '/out.sh') is file"]}
    - name: facts, hosts and groups
      probe:
        do: return
        changed: true
        ansible_facts: {learned: !unsafe "{{ 6 * 7 }}"}
        add_host: {host_name: new, groups: [fresh], host_vars: {size: 2}}
      notify: told
    - probe: {do: return, add_group: chosen, parent_groups: [all]}
    - assert: {that: ["learned | length == 11", "groups.fresh == ['new']", hostvars.new.size == 2, "groups.chosen == ['h1']"]}
    - {probe: {do: fail}, register: r, ignore_errors: true}
    - assert: {that: ["'no luck' in r.msg", r.clue == 1]}
    - probe: {do: skip}
    - {probe: {do: crash}, register: r, ignore_errors: true}
    - assert: {that: "'missing' in r.msg"}
    - probe: {do: hide}
  handlers:
    - {name: told, debug: }
- hosts: web
  gather_facts: false
  tasks:
    - {name: once for all hosts, once: }
    - {name: no check mode, once: , check_mode: true}
    - {name: an unknown option, once: {unknown: 1}, ignore_errors: true}
