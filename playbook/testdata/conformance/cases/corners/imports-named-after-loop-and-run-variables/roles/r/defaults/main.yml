state: present
