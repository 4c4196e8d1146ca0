- hosts: web
  gather_facts: false
  vars:
    greeting: "{{ 'hello' | upper }}"
    nested: {a: ["{{ inventory_hostname }}", "{{ 1 + 1 }}"]}
    hostile: !unsafe "{{ 6 * 7 }}"
    own_never_read: "{{ lookup('pipe', 'touch ' ~ workdir ~ '/read') }}"
    own_undefined: "{{ nowhere }}"
  roles: [r]
