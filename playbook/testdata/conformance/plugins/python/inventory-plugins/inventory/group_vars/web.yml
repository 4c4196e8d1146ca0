filed: "{{ 1 + 1 }}"
