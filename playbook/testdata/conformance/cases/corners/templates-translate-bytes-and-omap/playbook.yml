# Methods of text, bytes and times, and the YAML tags for lists of pairs.
- hosts: h1
  gather_facts: false
  vars:
    o: !!omap [a: 1, b: "{{ 1 + 1 }}"]
    p: !!pairs [a: 1, a: 2]
  tasks:
    - name: values
      assert:
        that:
          - (o | to_json) == '[["a", 1], ["b", 2]]'
          - (o[0][0]) == 'a'
          - "('abc'.translate({97: 'xy', 98: none, 99: 100})) == 'xyd'"
          - ('abc'.translate(''.maketrans('ab','xy','c'))) == 'xy'
          - ('abc'.translate(['q'])) == 'abc'
          - "('abc'.translate({'a': 'z'})) == 'abc'"
          - "(('2024-03-01 10:11:12' | to_datetime).timetuple().tm_yday) == 61"
          - "(('2024-03-01 10:11:12' | to_datetime).timetuple() | list) == [2024, 3, 1, 10, 11, 12, 4, 61, -1]"
          - "(('2024-03-01 10:11:12' | to_datetime).timetuple()[:3]) == (2024, 3, 1)"
          - "(('2024-03-01 10:11:12' | to_datetime).date().timetuple().tm_wday) == 4"
          - ( ' aé b '.encode().strip().upper().decode()) == 'Aé B'
          - ('a,b'.encode().split(','.encode()) | map('string') | list) == ["b'a'", "b'b'"]
          - ('éb'.encode().find('b'.encode())) == 2
          - ('ab'.encode().replace('a'.encode(),'é'.encode()).hex()) == 'c3a962'
          - (','.encode().join(['a'.encode(),'b'.encode()]).decode()) == 'a,b'
          - ('é'.encode().isalpha()) == False
    - name: "refused ''.maketrans('a','bc')"
      debug: {msg: "{{ ''.maketrans('a','bc') }}"}
      ignore_errors: true
    - name: "refused 'a'.translate(97: 1.5)"
      debug: {msg: "{{ 'a'.translate({97: 1.5}) }}"}
      ignore_errors: true
    - name: "refused 'ab'.encode().startswith('a')"
      debug: {msg: "{{ 'ab'.encode().startswith('a') }}"}
      ignore_errors: true
