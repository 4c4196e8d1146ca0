- hosts: h1
  gather_facts: false
  vars: {who: play}
  tasks:
    - name: an included header is text
      assert:
        that:
          - "lookup('template', 'include.j2')[1:] == 'jinja2: lstrip_blocks: True\\n  h\\n'"
    - name: imports
      assert:
        that:
          - lookup('template', 'snapshot.j2') == 'play'
          - lookup('template', 'look.j2') == 'play'
          - lookup('template', 'shared.j2') == [1]
    - name: the dates of a template have no zone
      assert:
        that: lookup('template', 'dates.j2') is match('([-0-9]+ [:.0-9]+ ?){2}$')
    - name: a file cannot be omit
      template: {src: omit.j2, dest: "{{ workdir }}/omit"}
      ignore_errors: true
