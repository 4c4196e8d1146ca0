- hosts: h1
  gather_facts: false
  tasks:
    - name: what the files had stays
      assert:
        that:
          - later == 'h1!' and hostile | length == 11 and tier == 'web'
          - hostvars.h2.sealed == 'hunter2' and hostvars.h2.sealed is vault_encrypted
    - name: a plugin of the project
      assert:
        that:
          - groups.all | sort == ['c1', 'h1', 'h2', 't1'] and groups.cloud_db_main == ['c1']
          - hostvars.c1.ansible_port == 2203 and hostvars.c1.inventory_file.endswith('2-cloud.yml')
          - not hostvars.c1.refreshed and groups.ungrouped == [] and groups.toml == ['t1']
    - name: constructed
      assert:
        that:
          - doubled == 2 and from_file == 2 and shouted == 'FRONT' and copied | length == 11 and skipped is undefined
          - groups.big == ['h2', 'c1'] and groups.in_web == ['h1', 'h2']
          - groups.roles == ['h1', 'h2', 'c1'] and groups.role_back == ['h2'] and 'h1' in groups.north
    - meta: refresh_inventory
    - assert: {that: hostvars.c1.refreshed}
