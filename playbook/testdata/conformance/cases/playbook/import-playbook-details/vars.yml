filed: "{{ inventory_hostname }}"
