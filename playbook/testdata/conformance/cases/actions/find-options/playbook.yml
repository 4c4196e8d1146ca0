# find's globs, modes, bounds, links and whole-file searches.
- hosts: h1
  gather_facts: false
  vars:
    searches:
      class: {patterns: ["[!a-b]*.txt", "[[]x].txt"], want: ["[x].txt", c.txt]}
      single: {patterns: "?.txt", excludes: [b.txt, c.*], want: [a.txt]}
      exact: {mode: "0640", want: [b.txt]}
      symbolic: {mode: "u=rw,g=r", want: [b.txt]}
      loose: {mode: "0044", exact_mode: false, want: [a.txt, b.txt]}
      small: {size: "-0", want: ["[x].txt", a.txt, b.txt, c.txt]}
      at most: {size: "-3", want: ["[x].txt", c.txt]}
      young: {age: "-1h", want: ["[x].txt", b.txt, c.txt]}
      whole: {contains: 'one\ntwo', read_whole_file: true, want: [a.txt]}
      whole caret: {contains: '^two', read_whole_file: true, want: [b.txt]}
      lines: {contains: 'two$', want: [a.txt, b.txt]}
      any: {file_type: any, size: "4", want: [a.txt, b.txt, dir, to-dir]}
      folder size: {file_type: directory, size: 1g, want: [dir]}
      hidden folder: {recurse: true, patterns: "in*", want: [.git/inner, dir/inside]}
      through links: {recurse: true, follow: true, patterns: inside, want: [dir/inside, to-dir/inside]}
      followed links: {follow: true, file_type: link, want: [to-dir]}
      depth alone: {depth: 2, patterns: inside, want: []}
  tasks:
    - name: prepare
      shell: |
        umask 077; mkdir dir .git; : > dir/inside; : > .git/inner; ln -s dir to-dir
        printf 'one\ntwo\n' > a.txt; printf 'two\n' > b.txt; : > c.txt; : > '[x].txt'
        chmod 604 a.txt; chmod 640 b.txt; touch -t 200101010000 a.txt
      args: {chdir: "{{ workdir }}"}
    - name: search
      vars: {s: "{{ searches[item] }}"}
      find:
        paths: "{{ workdir }}"
        patterns: "{{ s.patterns | default(omit) }}"
        excludes: "{{ s.excludes | default(omit) }}"
        recurse: "{{ s.recurse | default(omit) }}"
        follow: "{{ s.follow | default(omit) }}"
        depth: "{{ s.depth | default(omit) }}"
        mode: "{{ s.mode | default(omit) }}"
        exact_mode: "{{ s.exact_mode | default(omit) }}"
        file_type: "{{ s.file_type | default(omit) }}"
        size: "{{ s.size | default(omit) }}"
        age: "{{ s.age | default(omit) }}"
        contains: "{{ s.contains | default(omit) }}"
        read_whole_file: "{{ s.read_whole_file | default(omit) }}"
      loop: "{{ searches | list }}"
      register: found
    - name: matches
      assert:
        that: item.files | map(attribute='path') | map('relpath', workdir) | sort == searches[item.item].want | sort
        fail_msg: "{{ item.files | map(attribute='path') }}"
        quiet: true
      loop: "{{ found.results }}"
      loop_control: {label: "{{ item.item }}"}
    - name: a named link is followed, and a limit holds
      find: {paths: ["{{ workdir }}/to-dir", "{{ workdir }}/.git"], limit: 1}
      register: limited
      failed_when: limited.files[0].path != workdir ~ '/to-dir/inside' or limited.msg != 'Limit of matches reached'
