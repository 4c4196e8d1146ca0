plugin_routing:
  modules:
    former: {redirect: my.tools.tool}
    core: {redirect: ansible.builtin.ping}
  module_utils:
    old_name: {redirect: my.tools.base}
