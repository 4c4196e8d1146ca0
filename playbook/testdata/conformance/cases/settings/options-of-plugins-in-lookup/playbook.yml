# Each task's item is what the lookup gives.
- hosts: h1
  gather_facts: false
  ignore_errors: true
  tasks:
    - name: sh
      debug: {msg: shown}
      loop: ["{{ q('config', 'remote_tmp', 'async_dir', plugin_type='shell', plugin_name='sh') | to_json }}"]
    - name: ssh
      debug: {msg: shown}
      loop: ["{{ q('config', 'host', 'host_key_checking', 'password', 'password_mechanism', 'pkcs11_provider', 'port', 'private_key', 'private_key_file', 'private_key_passphrase', 'reconnection_retries', 'remote_user', 'ssh_args', 'ssh_common_args', 'ssh_executable', 'ssh_extra_args', 'sshpass_prompt', 'timeout', plugin_type='connection', plugin_name='ssh') | to_json }}"]
    - name: sudo
      debug: {msg: shown}
      loop: ["{{ q('config', 'become_exe', 'become_flags', 'become_pass', 'become_user', 'sudo_chdir', plugin_type='become', plugin_name='sudo') | to_json }}"]
    - name: su
      debug: {msg: shown}
      loop: ["{{ q('config', 'become_exe', 'become_flags', 'become_pass', 'become_user', plugin_type='become', plugin_name='su') | to_json }}"]
    - name: url
      debug: {msg: shown}
      loop: ["{{ q('config', 'ca_path', 'follow_redirects', 'force', 'force_basic_auth', 'http_agent', 'timeout', plugin_type='lookup', plugin_name='url') | to_json }}"]
    - name: variables
      debug: {msg: shown}
      loop: ["{{ q('config', 'port', 'remote_user', plugin_type='connection', plugin_name='ssh') | to_json }}"]
      vars: {ansible_port: '22', ansible_ssh_user: me}
    - name: no such option
      debug: {msg: shown}
      loop: ["{{ q('config', 'nothing', plugin_type='shell', plugin_name='sh') | to_json }}"]
    - name: skipped option
      debug: {msg: shown}
      loop: ["{{ q('config', 'nothing', plugin_type='shell', plugin_name='sh', on_missing='skip') | to_json }}"]
    - name: no such plugin
      debug: {msg: shown}
      loop: ["{{ q('config', 'port', plugin_type='shell', plugin_name='ssh', on_missing='skip') | to_json }}"]
    - name: no type
      debug: {msg: shown}
      loop: ["{{ q('config', 'port', plugin_name='ssh') | to_json }}"]
