- hosts: h1
  gather_facts: false
  tasks:
    - name: each item sees what the last gave to another delegate
      set_fact: {seen: "{{ seen | default([]) + [item] }}"}
      loop: [h2, h3]
      delegate_to: "{{ item }}"
      delegate_facts: true
    - name: the task's own conditions do not see set_fact's
      set_fact: {own: 1}
      delegate_to: h2
      delegate_facts: true
      changed_when: own is defined
    - name: they see gathered facts, but not in ansible_facts
      setup: {gather_subset: ["!all", "!min", user]}
      delegate_to: h2
      delegate_facts: true
      changed_when: ansible_user_id is defined
      failed_when: ansible_facts.user_id is defined
    - name: so does the next item
      setup: {gather_subset: ["!all", "!min", user]}
      delegate_to: h2
      delegate_facts: true
      loop: [1, 2]
      when: ansible_user_id is undefined
    - name: nothing stays with the host
      assert:
        that:
          - hostvars.h2.seen == ['h2']
          - hostvars.h3.seen == ['h2', 'h3']
          - seen is undefined
          - ansible_user_id is undefined
