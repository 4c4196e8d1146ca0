# An unknown keyword is passed over, but an unknown option within a term is refused.
- hosts: h1
  gather_facts: false
  tasks:
    - name: values
      assert:
        that:
          - "(q('dict', {'a':1}, bogus=1)) == [{'key': 'a', 'value': 1}]"
          - (q('env', 'NO_COLOR', bogus=1)) == ['1']
          - (q('file', 'f', bogus=1)) == ['x']
          - (q('inventory_hostnames', 'db', bogus=1)) == ['h3']
          - (q('items', [1], bogus=1)) == [1]
          - (q('lines', 'echo 1', bogus=1)) == ['1']
          - (q('list', 1, bogus=1)) == [1]
          - (q('nested', [1],[2], bogus=1)) == [[1, 2]]
          - "(q('password', '/dev/null seed=a length=3', bogus=1)) == ['I:i']"
          - (q('pipe', 'echo 1', bogus=1)) == ['1']
          - (q('random_choice', 1, bogus=1)) == [1]
          - (q('sequence', 'count=2', bogus=1)) == ['1', '2']
          - (q('template', 'f', bogus=1)) == ['x\n']
          - (q('together', [1],[2], bogus=1)) == [[1, 2]]
          - (q('unvault', 'f', bogus=1)) == ['x\n']
          - (q('varnames', '^workdir', bogus=1)) == ['workdir']
          - (q('vars', 'inventory_hostname', bogus=1)) == ['h1']
          - "(q('subelements',[{'b':1}],'a',{'skip_missing':true,'bogus':1})) == []"
          - (q('template','f',lstrip_blocks=true)) == ['x\n']
          - (q('template','b',block_start_string='[%',block_end_string='%]')) == ['[% if 1 %]y[% endif %]']
          - "(q('password','/dev/null seed=a length=3 encrypt=')) == ['I:i']"
          - "(q('password','/dev/null', seed='a', length=3, encrypt='')) == ['I:i']"
          - "(q('password','/dev/null', seed='a', length=3, encrypt=none)) == ['I:i']"
          - "(q('password','/dev/null', seed='a', length=3, encrypt=false)) == ['I:i']"
          - (q('password','/dev/null', seed='', length=3)|length) == 1
          - "(q('password','/dev/null', seed='a', length=3, ident='')) == ['I:i']"
          - (q('password','/dev/null', seed=1, length=3)) == ['99f']
          - (q('env')) == []
          - (q('file')) == []
          - (q('vars')) == []
          - (q('password')) == []
          - (q('sequence',count=2)) == ['1', '2']
          - (q('random_choice')) == []
          - (q('template')) == []
          - (q('varnames')) == []
          - (q('dict')) == []
          - (q('pipe')) == []
          - (q('fileglob')) == []
          - (q('inventory_hostnames')) == []
          - (q('indexed_items')) == []
          - (q('unvault')) == []
          - (q('lines')) == []
          - (q('url')) == []
    - name: "refused q('password','/dev/null seed=a bogus=3')"
      debug: {msg: "{{ q('password','/dev/null seed=a bogus=3') }}"}
      ignore_errors: true
    - name: "refused q('sequence','count=2 bogus=1')"
      debug: {msg: "{{ q('sequence','count=2 bogus=1') }}"}
      ignore_errors: true
    - name: "refused q('password','/dev/null', seed='a', length=3, chars='')"
      debug: {msg: "{{ q('password','/dev/null', seed='a', length=3, chars='') }}"}
      ignore_errors: true
    - name: "refused q('password','/dev/null', seed='a', length=3, chars=)"
      debug: {msg: "{{ q('password','/dev/null', seed='a', length=3, chars=[]) }}"}
      ignore_errors: true
    - name: "refused q('password','/dev/null seed=a length=')"
      debug: {msg: "{{ q('password','/dev/null seed=a length=') }}"}
      ignore_errors: true
    - name: "refused q('nested')"
      debug: {msg: "{{ q('nested') }}"}
      ignore_errors: true
    - name: "refused q('together')"
      debug: {msg: "{{ q('together') }}"}
      ignore_errors: true
    - name: "refused q('subelements')"
      debug: {msg: "{{ q('subelements') }}"}
      ignore_errors: true
    - name: "refused q('first_found')"
      debug: {msg: "{{ q('first_found') }}"}
      ignore_errors: true
