- name: wear
  shell: |
    cd /etc; rm -f *-release debian_version /usr/lib/os-release
    printf '%s\n' {{ system.os | map('quote') | join(' ') }} >os-release
    {% for name, text in (system.files | default({})).items() %}
    printf '%s\n' {{ text | quote }} >{{ name }}
    {% endfor %}
- setup: {gather_subset: "!all,!min,distribution,lsb"}
  register: got
- name: facts
  debug: {msg: ""}
  vars:
    f: "{{ got.ansible_facts }}"
  loop:
    - "{{ [f.ansible_distribution, f.ansible_os_family, f.ansible_distribution_version, f.ansible_distribution_major_version,
      f.ansible_distribution_release, f.ansible_lsb] | to_json(sort_keys=true) }}"
