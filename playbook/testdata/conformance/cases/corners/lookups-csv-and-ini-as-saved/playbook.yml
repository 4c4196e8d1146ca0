# CSV and INI files with loose quoting, blank lines, other line ends and other encodings.
- hosts: h1
  gather_facts: false
  tasks:
    - name: values
      assert:
        that:
          - (q('csvfile', 'b', file='bom.csv', delimiter=',')) == ['2']
          - (q('csvfile', 'a', file='bom.csv', delimiter=',', encoding='utf-8-sig')) == ['1']
          - (q('csvfile', 'b', file='blank.csv', delimiter=',')) == ['2']
          - (q('csvfile', 'z', file='blank.csv', delimiter=',')) == []
          - (q('csvfile', 'b', file='cr.csv', delimiter=',')) == ['2']
          - (q('csvfile', 'a', file='cr.csv', delimiter=',')) == ['1']
          - (q('csvfile', 'a', file='q.csv', delimiter=',')) == ['x "y" z']
          - (q('csvfile', 'b', file='q.csv', delimiter=',')) == [' "sp']
          - (q('csvfile', 'c', file='q.csv', delimiter=',')) == ['two\nlines']
          - (q('csvfile', 'd', file='q.csv', delimiter=',')) == ['in"side']
          - (q('csvfile', 'e', file='q.csv', delimiter=',')) == ['Big rack']
          - (q('csvfile', 'f', file='q.csv', delimiter=',')) == []
          - (q('csvfile', 'g', file='q.csv', delimiter=',')) == ['xy"z']
          - (q('csvfile', 'h', file='q.csv', delimiter=',')) == ['']
          - (q('csvfile', 'j', file='q.csv', delimiter=',')) == ['open,1\nk,2\n']
          - (q('csvfile', 'k', file='q.csv', delimiter=',')) == []
          - (q('csvfile', 'f ', file='q.csv', delimiter=',')) == ['8']
          - (q('csvfile', 'g', file='q.csv', delimiter=',', col=2)) == ['w"']
          - (q('csvfile', 'a', file='q.csv', delimiter=',', col=-1)) == ['3']
          - (q('csvfile', '3', file='q.csv', delimiter=',', keycol=2, col=0)) == ['a']
          - (q('csvfile', 'b', file='l1.csv', delimiter=',', encoding='latin-1')) == ['é']
          - (q('csvfile','a file=semi.csv delimiter=;')) == ['1']
          - "(q('csvfile','#c file=semi.csv delimiter=;')) == ['2']"
          - (q('csvfile','b file=semi.csv delimiter=; default=no')) == ['no']
          - (q('csvfile','a file=t.tsv col=2')) == ['']
          - (q('csvfile','b file=t.tsv delimiter=TAB')) == ['q']
          - (q('csvfile','b', file='t.tsv', delimiter='t')) == []
          - (q('csvfile', 'a', file='u16.csv', delimiter=',', encoding='utf-16')) == ['é']
          - (q('csvfile', 'a', file='empty.csv', delimiter=',')) == []
          - (q('csvfile', 'a', file='empty.csv', delimiter=',', default='')) == ['']
          - (q('csvfile', 'a', file='empty.csv', delimiter=',', default=[1,2])) == [1, 2]
          - (q('csvfile', 'a', file='empty.csv', delimiter=',', default=5)) == [5]
          - (q('csvfile', 'a', file='ff.csv', delimiter=',')) == ['x\u2028y']
          - (q('csvfile', 'b', file='ff.csv', delimiter=',')) == ['p\x0cq']
          - (q('csvfile', 'c', file='ff.csv', delimiter=',')) == ['3']
          - (q('csvfile', 'a', file='q.csv', delimiter=',', bogus=1)) == ['x "y" z']
          - (q('csvfile', 'a col=2', 'b', file='q.csv', delimiter=',')) == ['3', 'ace"']
          - (q('ini', 'b', file='bom.ini', section='s', encoding='utf-8-sig')) == ['2 ; c']
          - (q('ini', 'a', file='loose.ini', section='s')) == ['1']
          - (q('ini', 'b', file='loose.ini', section='s')) == ['"two"']
          - (q('ini', 'm', file='loose.ini', section='s')) == ['one\ntwo\n\nthree\nfour']
          - (q('ini', 'e', file='loose.ini', section='s')) == ['']
          - (q('ini', 'q', file='loose.ini', section='s')) == ['1%']
          - (q('ini', 'Up Key', file='loose.ini', section='s')) == ['v = w']
          - "(q('ini', 'url', file='loose.ini', section='s')) == ['http://x#y\\nt = tab']"
          - (q('ini', 't', file='loose.ini', section='s')) == ['']
          - (q('ini', 'd', file='loose.ini', section='s')) == ['9']
          - (q('ini', 'zz', file='loose.ini', section='s')) == ['']
          - (q('ini', ' a ', file='loose.ini', section='s')) == ['']
          - (q('ini', 'p', file='loose.ini', section='s', interpolation=false)) == ['50%']
          - (q('ini','k',file='loose.ini',section=' sp ')) == ['1']
          - (q('ini','k',file='loose.ini',section='a]b')) == ['2']
          - (q('ini','d',file='loose.ini',section='DEFAULT')) == ['9']
          - (q('ini', 'skip-bdb', file='nov.ini', section='s', allow_no_value=true)) == []
          - (q('ini', 'b', file='nov.ini', section='s', allow_no_value=true)) == ['2']
          - (q('ini','b',file='p2.properties',type='properties')) == ['x y']
          - (q('ini', 'a', file='l1.ini', section='s', encoding='latin-1')) == ['é']
          - (q('ini', 'a', file='u16.ini', section='s', encoding='utf-16')) == ['é']
          - (q('ini', 'a', file='nonl.ini', section='s')) == ['1']
          - (q('ini', 'a', file='nonl.ini', section='s', bogus=1)) == ['1']
          - (q('ini', file='nonl.ini')) == []
          - (q('ini', 'zz', file='nonl.ini', section='s', default=none)) == ['']
          - (q('ini', 'zz', file='nonl.ini', section='s', default=5)) == [5]
          - (q('ini', 'a section=s', 'a', file='nonl.ini')) == ['1', '1']
    - name: "refused q('csvfile', 'b', file='blank.csv', delimiter=',', keycol=1)"
      debug: {msg: "{{ q('csvfile', 'b', file='blank.csv', delimiter=',', keycol=1) }}"}
      ignore_errors: true
    - name: "refused q('csvfile', 'i', file='q.csv', delimiter=',')"
      debug: {msg: "{{ q('csvfile', 'i', file='q.csv', delimiter=',') }}"}
      ignore_errors: true
    - name: "refused q('csvfile', 'a', file='q.csv', delimiter=',', col=9)"
      debug: {msg: "{{ q('csvfile', 'a', file='q.csv', delimiter=',', col=9) }}"}
      ignore_errors: true
    - name: "refused q('csvfile', 'zz', file='q.csv', delimiter=',', keycol=2)"
      debug: {msg: "{{ q('csvfile', 'zz', file='q.csv', delimiter=',', keycol=2) }}"}
      ignore_errors: true
    - name: "refused q('csvfile', 'a', file='l1.csv', delimiter=',')"
      debug: {msg: "{{ q('csvfile', 'a', file='l1.csv', delimiter=',') }}"}
      ignore_errors: true
    - name: "refused q('csvfile', 'b', file='l1.csv', delimiter=',')"
      debug: {msg: "{{ q('csvfile', 'b', file='l1.csv', delimiter=',') }}"}
      ignore_errors: true
    - name: "refused q('csvfile','b file=t.tsv delimiter=\\\\t')"
      debug: {msg: "{{ q('csvfile','b file=t.tsv delimiter=\\\\t') }}"}
      ignore_errors: true
    - name: "refused q('csvfile','b', file='t.tsv', delimiter='\\\\t')"
      debug: {msg: "{{ q('csvfile','b', file='t.tsv', delimiter='\\\\t') }}"}
      ignore_errors: true
    - name: "refused q('csvfile', file='q.csv')"
      debug: {msg: "{{ q('csvfile', file='q.csv') }}"}
      ignore_errors: true
    - name: "refused q('csvfile', 'file=q.csv')"
      debug: {msg: "{{ q('csvfile', 'file=q.csv') }}"}
      ignore_errors: true
    - name: "refused q('csvfile', '', file='q.csv')"
      debug: {msg: "{{ q('csvfile', '', file='q.csv') }}"}
      ignore_errors: true
    - name: "refused q('csvfile', 3, file='q.csv', delimiter=',', keycol=2)"
      debug: {msg: "{{ q('csvfile', 3, file='q.csv', delimiter=',', keycol=2) }}"}
      ignore_errors: true
    - name: "refused q('csvfile', 'a file=q.csv bogus=1')"
      debug: {msg: "{{ q('csvfile', 'a file=q.csv bogus=1') }}"}
      ignore_errors: true
    - name: "refused q('csvfile', 'a', file='nope.csv', delimiter=',')"
      debug: {msg: "{{ q('csvfile', 'a', file='nope.csv', delimiter=',') }}"}
      ignore_errors: true
    - name: "refused q('ini', 'p', file='loose.ini', section='s')"
      debug: {msg: "{{ q('ini', 'p', file='loose.ini', section='s') }}"}
      ignore_errors: true
    - name: "refused q('ini','k',file='loose.ini',section='sp')"
      debug: {msg: "{{ q('ini','k',file='loose.ini',section='sp') }}"}
      ignore_errors: true
    - name: "refused q('ini','d',file='loose.ini',section='nope')"
      debug: {msg: "{{ q('ini','d',file='loose.ini',section='nope') }}"}
      ignore_errors: true
    - name: "refused q('ini','d',file='loose.ini',section='nope', default='x')"
      debug: {msg: "{{ q('ini','d',file='loose.ini',section='nope', default='x') }}"}
      ignore_errors: true
    - name: "refused q('ini', 'a', file='dup.ini', section='s')"
      debug: {msg: "{{ q('ini', 'a', file='dup.ini', section='s') }}"}
      ignore_errors: true
    - name: "refused q('ini', 'b', file='dup.ini', section='s')"
      debug: {msg: "{{ q('ini', 'b', file='dup.ini', section='s') }}"}
      ignore_errors: true
    - name: "refused q('ini','z',file='dup.ini',section='t')"
      debug: {msg: "{{ q('ini','z',file='dup.ini',section='t') }}"}
      ignore_errors: true
    - name: "refused q('ini', 'a', file='dupsec.ini', section='s')"
      debug: {msg: "{{ q('ini', 'a', file='dupsec.ini', section='s') }}"}
      ignore_errors: true
    - name: "refused q('ini', 'b', file='dupsec.ini', section='s')"
      debug: {msg: "{{ q('ini', 'b', file='dupsec.ini', section='s') }}"}
      ignore_errors: true
    - name: "refused q('ini', 'a', file='nov.ini', section='s')"
      debug: {msg: "{{ q('ini', 'a', file='nov.ini', section='s') }}"}
      ignore_errors: true
    - name: "refused q('ini', 'b', file='nov.ini', section='s')"
      debug: {msg: "{{ q('ini', 'b', file='nov.ini', section='s') }}"}
      ignore_errors: true
    - name: "refused q('ini', 'skip-bdb', file='nov.ini', section='s')"
      debug: {msg: "{{ q('ini', 'skip-bdb', file='nov.ini', section='s') }}"}
      ignore_errors: true
    - name: "refused q('ini','c',file='nov.ini',section='t')"
      debug: {msg: "{{ q('ini','c',file='nov.ini',section='t') }}"}
      ignore_errors: true
    - name: "refused q('ini', 'b', file='nohead.ini', section='s')"
      debug: {msg: "{{ q('ini', 'b', file='nohead.ini', section='s') }}"}
      ignore_errors: true
    - name: "refused q('ini','a.b',file='p.properties',type='properties')"
      debug: {msg: "{{ q('ini','a.b',file='p.properties',type='properties') }}"}
      ignore_errors: true
    - name: "refused q('ini','c',file='p.properties',type='properties')"
      debug: {msg: "{{ q('ini','c',file='p.properties',type='properties') }}"}
      ignore_errors: true
    - name: "refused q('ini','long',file='p.properties',type='properties')"
      debug: {msg: "{{ q('ini','long',file='p.properties',type='properties') }}"}
      ignore_errors: true
    - name: "refused q('ini','u',file='p.properties',type='properties')"
      debug: {msg: "{{ q('ini','u',file='p.properties',type='properties') }}"}
      ignore_errors: true
    - name: "refused q('ini', 'a', file='nokey.ini', section='s')"
      debug: {msg: "{{ q('ini', 'a', file='nokey.ini', section='s') }}"}
      ignore_errors: true
    - name: "refused q('ini','a file=nonl.ini section=s bogus=1')"
      debug: {msg: "{{ q('ini','a file=nonl.ini section=s bogus=1') }}"}
      ignore_errors: true
    - name: a comment in Latin-1
      assert: {that: "lookup('ini', 'a', section='s', file='comment.ini') == '1'"}
