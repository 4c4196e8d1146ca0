requires_ansible: ">=2.14"
plugin_routing:
  filter:
    yell: {redirect: my.own.shout}
  modules:
    routed: {action_plugin: my.own.shared}
