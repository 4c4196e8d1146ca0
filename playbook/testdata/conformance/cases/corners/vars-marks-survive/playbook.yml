# What is handed on keeps its mark as a vault or as unsafe text. What is computed from a vault does not.
- hosts: h1
  gather_facts: false
  vars:
    s: !vault |
      $ANSIBLE_VAULT;1.1;AES256
      33326665386533656338663261343861326433633136326334326435653033616633666466386631
      6230343034653836666535363933616165613633303238660a323865313937313661343965323565
      66323666376134376231343634653436393861636562313336306338666664633639626234626437
      3138646238363961310a613265653931633637333865626238343232626263663230616566663930
      3562
    u: !unsafe '{{ 1 + 1 }}'
    box: {k: '{{ s }}', l: ['{{ s }}']}
    ind: '{{ s }}'
  tasks:
    - set_fact: {f: "{{ s }}", fb: "{{ box }}", fu: "{{ u }}", fc: "x{{ s }}", ft: "{{ s | trim }}", fd: "{{ nope | default(s) }}", fl: "{{ [s, u] }}"}
    - set_fact: {cf: "{{ s }}", cu: "{{ u }}", cacheable: true}
    - set_fact: kv={{ s }}
    - set_fact: {f2: "{{ f }}"}
    - {set_fact: {"it{{ i }}": "{{ item }}"}, loop: ["{{ s }}", "{{ u }}"], loop_control: {index_var: i}, register: looped}
    - {set_fact: {"wi{{ i }}": "{{ item }}"}, with_items: ["{{ s }}", "{{ u }}"], loop_control: {index_var: i}}
    - {set_fact: {wd: "{{ item.value }}"}, with_dict: {a: "{{ s }}"}}
    - {debug: {msg: "{{ s }}"}, register: dbg}
    - {debug: {var: s}, register: dbv}
    - {command: {argv: [echo, "{{ s }}", "{{ u }}"]}, register: cmd}
    - {ping: {data: "{{ s }}"}, register: png}
    - {copy: {content: "{{ s }}", dest: "{{ workdir }}/c"}}
    - {add_host: {name: n1, v: "{{ s }}", w: "{{ u }}"}, register: ah}
    - {set_stats: {data: {v: "{{ s }}"}}, register: st}
    - {include_vars: v.yml, register: iv}
    - {include_tasks: inc.yml, vars: {p: "{{ s }}"}}
    - {fail: {msg: "{{ s }}"}, register: fa, ignore_errors: true}
    - {assert: {that: true, success_msg: "{{ s }}"}, register: asr}
    - name: values
      assert:
        that:
          - "[fu, cu, it1, wi1, fl[1], hostvars.n1.w, cmd.stdout, looped.results[1].item, fu | to_yaml, u | to_json] | reject('search', '1 [+] 1') | list == []"
          - "[f, fb, it0, dbg.msg] | map('to_yaml') | select('search', '!vault') | list | length == 4"
          - "'!vault' not in fc | to_yaml"
          - s is vault_encrypted
          - ind is vault_encrypted
          - f is vault_encrypted
          - fb.k is vault_encrypted
          - fb.l[0] is vault_encrypted
          - fc is not vault_encrypted
          - ft is not vault_encrypted
          - fd is vault_encrypted
          - fl[0] is vault_encrypted
          - cf is vault_encrypted
          - ansible_facts.cf is vault_encrypted
          - kv is vault_encrypted
          - f2 is vault_encrypted
          - it0 is vault_encrypted
          - wi0 is vault_encrypted
          - wd is vault_encrypted
          - looped.results[0].item is vault_encrypted
          - looped.results[0].ansible_facts.it0 is vault_encrypted
          - dbg.msg is vault_encrypted
          - dbv.s is vault_encrypted
          - hostvars.n1.v is vault_encrypted
          - ah.add_host.host_vars.v is vault_encrypted
          - st.ansible_stats.data.v is vault_encrypted
          - ivs is vault_encrypted
          - iv.ansible_facts.ivs is vault_encrypted
          - incf is vault_encrypted
          - hostvars.h1.f is vault_encrypted
          - fa.msg is vault_encrypted
          - asr.msg is vault_encrypted
          - lookup('vars','f') is vault_encrypted
          - lookup('items',[f]) is vault_encrypted
          - (f|string) is vault_encrypted
          - (f~'') is not vault_encrypted
          - (fb|combine({})).k is vault_encrypted
          - (fb|dict2items)[0].value is vault_encrypted
          - ([f]|first) is vault_encrypted
          - ([f]|unique)[0] is vault_encrypted
          - (f|mandatory) is vault_encrypted
          - (true|ternary(f,1)) is vault_encrypted
          - lookup('file',workdir~'/c') is not vault_encrypted
          - (f|to_json|from_json) is not vault_encrypted
          - ([f]|join) is not vault_encrypted
          - "f[:] is not vault_encrypted"
          - ([f]|map('string')|list)[0] is vault_encrypted
          - ([f]|flatten)[0] is vault_encrypted
          - ([f]|sort)[0] is vault_encrypted
          - lookup('env','NOPE',default=f) is vault_encrypted
          - lookup('template','t.j2') is vault_encrypted
          - (f|regex_replace('zz','')) is not vault_encrypted
          - (f|replace('zz','')) is not vault_encrypted
          - "(fb | to_json) == '{\"k\": \"hush-hush\", \"l\": [\"hush-hush\"]}'"
          - "(fb | to_nice_json) == '{\\n    \"k\": \"hush-hush\",\\n    \"l\": [\\n        \"hush-hush\"\\n    ]\\n}'"
          - (fb | to_nice_yaml | length) == 784
          - (f | type_debug) == 'str'
          - (fu | type_debug) == 'str'
          - (f | unvault('pw')) == 'hush-hush'
    - name: "refused 1 | vault('pw')"
      debug: {msg: "{{ 1 | vault('pw') }}"}
      ignore_errors: true
    - name: "refused 'a' | vault(1)"
      debug: {msg: "{{ 'a' | vault(1) }}"}
      ignore_errors: true
