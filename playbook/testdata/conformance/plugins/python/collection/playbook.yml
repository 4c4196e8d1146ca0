- hosts: h1
  gather_facts: false
  tasks:
    - assert:
        that:
          - "'a' | my.own.shout == 'A!' and 'a' | my.own.yell is my.own.loud"
          - "'own' is community.general.a_module and 'absent' is not community.general.a_module"
          - "{'a': ['3']} | ansible.utils.get_path('a[0]') == '3'"
          - query('my.own.twice', 1) == [1, 1]
          - "'1' | community.general.from_csv(fieldnames=['a']) == [{'a': '1'}]"
    - {my.own.routed: , register: routed}
    - {debug: , collections: [my.own], register: listed}
    - assert: {that: ["routed.called_as == 'my.own.routed'", "listed.called_as == 'debug'"]}
    - {debug: {msg: "{{ 1 | my.own.absent }}"}, ignore_errors: true}
    - {debug: {msg: "{{ 1 | no.such.filter }}"}, ignore_errors: true}
