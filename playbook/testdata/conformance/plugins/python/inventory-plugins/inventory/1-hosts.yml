all:
  vars: {ansible_connection: local, region: north}
  children:
    web:
      vars: {ansible_group_priority: 5, tier: web}
      hosts:
        h1: {role: front, size: 1, later: "{{ inventory_hostname }}!", hostile: !unsafe "{{ 6 * 7 }}"}
        h2:
          role: back
          size: 2
          sealed: !vault |
            $ANSIBLE_VAULT;1.1;AES256
            38333762666266343537633264343735306334613761396661336531636235383538363561356435
            3961613333373966656533356238313339646532633432380a343063393536363330306361646165
            64623338383031326638616466643633656634616363353837316336666462643331626433343537
            3662383731346261630a373866626263343238373139346636333830353730613665333732346562
            3139
    zone:
      vars: {tier: zone}
      hosts: {h1: , gone: }
