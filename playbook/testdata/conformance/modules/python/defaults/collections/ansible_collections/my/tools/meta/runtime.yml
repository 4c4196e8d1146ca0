action_groups:
  small: [one]
  large:
    - metadata: {extend_group: small}
    - my.tools.two
    - ansible.builtin.ping
plugin_routing:
  modules:
    former: {redirect: my.tools.one}
