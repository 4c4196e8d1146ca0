package setting

import (
	"maps"
	"slices"
)

// Plugins has, by their short names, the plugins whose options may differ from task to task.
// A few names are not in ansible-doc: Ansible honours them all the same, as it does
// ansible_timeout, or they are drover's own.
var Plugins = union(Connections, BecomeMethods, others)

func union(parts ...map[string]Table) map[string]Table {
	all := map[string]Table{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

// Connections has the connection plugins. An option that several share has one
// name, such as remote_user, and takes the keyword and the flag for it.
var Connections = map[string]Table{
	"ssh": slices.Concat(
		implemented(
			"host inventory_hostname ansible_host ansible_ssh_host",
			"host_key_checking ansible_host_key_checking ansible_ssh_host_key_checking ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING defaults.host_key_checking ssh_connection.host_key_checking",
			"password ansible_password ansible_ssh_pass ansible_ssh_password",
			"password_mechanism ansible_ssh_password_mechanism ANSIBLE_SSH_PASSWORD_MECHANISM ssh_connection.password_mechanism",
			"pkcs11_provider ansible_ssh_pkcs11_provider ANSIBLE_PKCS11_PROVIDER ssh_connection.pkcs11_provider",
			"port ansible_port ansible_ssh_port ANSIBLE_REMOTE_PORT defaults.remote_port",
			"private_key ansible_private_key ansible_ssh_private_key ANSIBLE_PRIVATE_KEY",
			"private_key_file ansible_private_key_file ansible_ssh_private_key_file ANSIBLE_PRIVATE_KEY_FILE defaults.private_key_file",
			"private_key_passphrase ansible_private_key_passphrase ansible_ssh_private_key_passphrase ANSIBLE_PRIVATE_KEY_PASSPHRASE",
			"reconnection_retries ansible_ssh_retries ANSIBLE_SSH_RETRIES connection.retries ssh_connection.retries",
			"remote_user ansible_user ansible_ssh_user ANSIBLE_REMOTE_USER defaults.remote_user",
			"ssh_args ansible_ssh_args ANSIBLE_SSH_ARGS ssh_connection.ssh_args",
			"ssh_common_args ansible_ssh_common_args ANSIBLE_SSH_COMMON_ARGS ssh_connection.ssh_common_args",
			"ssh_executable ansible_ssh_executable ANSIBLE_SSH_EXECUTABLE ssh_connection.ssh_executable",
			"ssh_extra_args ansible_ssh_extra_args ANSIBLE_SSH_EXTRA_ARGS ssh_connection.ssh_extra_args",
			"sshpass_prompt ansible_sshpass_prompt ANSIBLE_SSHPASS_PROMPT ssh_connection.sshpass_prompt",
			"timeout ansible_timeout ansible_ssh_timeout ANSIBLE_TIMEOUT ANSIBLE_SSH_TIMEOUT defaults.timeout ssh_connection.timeout",
		),
		harmless("it steers programs that drover has no use for, as it keeps one login for commands and files",
			"control_path ansible_control_path ANSIBLE_SSH_CONTROL_PATH ssh_connection.control_path",
			"control_path_dir ansible_control_path_dir ANSIBLE_SSH_CONTROL_PATH_DIR ssh_connection.control_path_dir",
			"pipelining ansible_pipelining ansible_ssh_pipelining ANSIBLE_PIPELINING ANSIBLE_SSH_PIPELINING defaults.pipelining connection.pipelining ssh_connection.pipelining",
			"scp_executable ansible_scp_executable ANSIBLE_SCP_EXECUTABLE ssh_connection.scp_executable",
			"scp_extra_args ansible_scp_extra_args ANSIBLE_SCP_EXTRA_ARGS ssh_connection.scp_extra_args",
			"sftp_batch_mode ansible_sftp_batch_mode ANSIBLE_SFTP_BATCH_MODE ssh_connection.sftp_batch_mode",
			"sftp_executable ansible_sftp_executable ANSIBLE_SFTP_EXECUTABLE ssh_connection.sftp_executable",
			"sftp_extra_args ansible_sftp_extra_args ANSIBLE_SFTP_EXTRA_ARGS ssh_connection.sftp_extra_args",
			"ssh_transfer_method ansible_ssh_transfer_method ANSIBLE_SSH_TRANSFER_METHOD ssh_connection.transfer_method",
			"use_tty ansible_ssh_use_tty ANSIBLE_SSH_USETTY ssh_connection.usetty",
			"verbosity ansible_ssh_verbosity ANSIBLE_SSH_VERBOSITY ssh_connection.verbosity",
		),
	),
	"paramiko_ssh": slices.Concat(
		implemented(
			"host_key_auto_add ANSIBLE_PARAMIKO_HOST_KEY_AUTO_ADD paramiko_connection.host_key_auto_add",
			"host_key_checking ansible_host_key_checking ansible_ssh_host_key_checking ansible_paramiko_host_key_checking ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING ANSIBLE_PARAMIKO_HOST_KEY_CHECKING defaults.host_key_checking paramiko_connection.host_key_checking",
			"password ansible_password ansible_ssh_pass ansible_ssh_password ansible_paramiko_pass ansible_paramiko_password",
			"port ansible_port ansible_ssh_port ansible_paramiko_port ANSIBLE_REMOTE_PORT ANSIBLE_REMOTE_PARAMIKO_PORT defaults.remote_port paramiko_connection.remote_port",
			"private_key_file ansible_private_key_file ansible_ssh_private_key_file ansible_paramiko_private_key_file ANSIBLE_PRIVATE_KEY_FILE ANSIBLE_PARAMIKO_PRIVATE_KEY_FILE defaults.private_key_file paramiko_connection.private_key_file",
			"proxy_command ansible_paramiko_proxy_command ANSIBLE_PARAMIKO_PROXY_COMMAND paramiko_connection.proxy_command",
			"remote_addr inventory_hostname ansible_host ansible_ssh_host ansible_paramiko_host",
			"remote_user ansible_user ansible_ssh_user ansible_paramiko_user ANSIBLE_REMOTE_USER ANSIBLE_PARAMIKO_REMOTE_USER defaults.remote_user paramiko_connection.remote_user",
			"timeout ansible_timeout ansible_ssh_timeout ansible_paramiko_timeout ANSIBLE_TIMEOUT ANSIBLE_SSH_TIMEOUT ANSIBLE_PARAMIKO_TIMEOUT defaults.timeout ssh_connection.timeout paramiko_connection.timeout",
		),
		harmless("it steers the paramiko library, and leads to the same account on the same host",
			"banner_timeout ANSIBLE_PARAMIKO_BANNER_TIMEOUT paramiko_connection.banner_timeout",
			"look_for_keys ANSIBLE_PARAMIKO_LOOK_FOR_KEYS paramiko_connection.look_for_keys",
			"pty ANSIBLE_PARAMIKO_PTY paramiko_connection.pty",
			"record_host_keys ANSIBLE_PARAMIKO_RECORD_HOST_KEYS paramiko_connection.record_host_keys",
			"use_persistent_connections ANSIBLE_USE_PERSISTENT_CONNECTIONS defaults.use_persistent_connections",
			"use_rsa_sha2_algorithms ansible_paramiko_use_rsa_sha2_algorithms ANSIBLE_PARAMIKO_USE_RSA_SHA2_ALGORITHMS paramiko_connection.use_rsa_sha2_algorithms",
		),
	),
	"local": harmless("it tunes how Ansible starts its programs",
		"become_strip_preamble ansible_local_become_strip_preamble",
		"become_success_timeout ansible_local_become_success_timeout",
		"pipelining ansible_pipelining ANSIBLE_PIPELINING defaults.pipelining connection.pipelining",
	),
	"docker": slices.Concat(
		implemented(
			"docker_executable ansible_docker_executable",
			"docker_extra_args ansible_docker_extra_args docker_connection.extra_cli_args",
			"extra_env ansible_docker_extra_env",
			"privileged ansible_docker_privileged ANSIBLE_DOCKER_PRIVILEGED docker_connection.privileged",
			"remote_addr inventory_hostname ansible_host ansible_docker_host",
			"remote_user ansible_user ansible_docker_user ANSIBLE_REMOTE_USER defaults.remote_user",
			"working_dir ansible_docker_working_dir ANSIBLE_DOCKER_WORKING_DIR docker_connection.working_dir",
		),
		harmless("it bounds a wait; drover leaves that to the timeout keyword",
			"container_timeout ansible_docker_timeout ANSIBLE_TIMEOUT ANSIBLE_DOCKER_TIMEOUT defaults.timeout docker_connection.timeout",
		),
	),
	"podman": slices.Concat(
		implemented(
			"extra_env_vars ansible_podman_extra_env",
			"podman_executable ansible_podman_executable ANSIBLE_PODMAN_EXECUTABLE defaults.podman_executable",
			"podman_extra_args ansible_podman_extra_args ANSIBLE_PODMAN_EXTRA_ARGS defaults.podman_extra_args",
			"privilege_escalation_method ansible_podman_privilege_escalation",
			"privileged ansible_podman_privileged",
			"remote_addr inventory_hostname ansible_host ansible_ssh_host ansible_podman_host ANSIBLE_PODMAN_HOST defaults.remote_addr",
			"remote_user ansible_user ansible_podman_user ANSIBLE_REMOTE_USER defaults.remote_user",
			"working_directory ansible_podman_working_dir ansible_podman_working_directory",
		),
		harmless("it bounds a wait; drover leaves that to the timeout keyword",
			"container_timeout ansible_podman_timeout ANSIBLE_PODMAN_TIMEOUT defaults.podman_timeout",
		),
		harmless("files travel over the connection itself",
			"ignore_mount_errors ansible_podman_ignore_mount_errors",
			"mount_detection ansible_podman_mount_detection ANSIBLE_PODMAN_MOUNT_DETECTION",
		),
	),
	"buildah": slices.Concat(
		implemented(
			"buildah_executable ansible_buildah_executable ANSIBLE_BUILDAH_EXECUTABLE defaults.buildah_executable",
			"buildah_extra_args ansible_buildah_extra_args ANSIBLE_BUILDAH_EXTRA_ARGS defaults.buildah_extra_args",
			"extra_env_vars ansible_buildah_extra_env",
			"remote_addr inventory_hostname ansible_host ansible_ssh_host ansible_buildah_host ANSIBLE_BUILDAH_HOST defaults.remote_addr",
			"remote_user ansible_user ansible_buildah_user ANSIBLE_REMOTE_USER defaults.remote_user",
			"working_directory ansible_buildah_working_dir ansible_buildah_working_directory ANSIBLE_BUILDAH_WORKING_DIRECTORY",
		),
		refusedUnless(isFalse, "auto_commit ansible_buildah_auto_commit"),
		harmless("it bounds a wait; drover leaves that to the timeout keyword",
			"container_timeout ansible_buildah_timeout ANSIBLE_BUILDAH_TIMEOUT defaults.buildah_timeout",
		),
		harmless("files travel over the connection itself",
			"ignore_mount_errors ansible_buildah_ignore_mount_errors",
			"mount_detection ansible_buildah_mount_detection ANSIBLE_BUILDAH_MOUNT_DETECTION",
		),
	),
	"kubectl": implemented(
		"ca_cert ansible_kubectl_ssl_ca_cert ansible_kubectl_ca_cert K8S_AUTH_SSL_CA_CERT",
		"client_cert ansible_kubectl_cert_file ansible_kubectl_client_cert K8S_AUTH_CERT_FILE",
		"client_key ansible_kubectl_key_file ansible_kubectl_client_key K8S_AUTH_KEY_FILE",
		"kubectl_container ansible_kubectl_container K8S_AUTH_CONTAINER",
		"kubectl_context ansible_kubectl_context K8S_AUTH_CONTEXT",
		"kubectl_extra_args ansible_kubectl_extra_args K8S_AUTH_EXTRA_ARGS",
		"kubectl_host ansible_kubectl_host ansible_kubectl_server K8S_AUTH_HOST K8S_AUTH_SERVER",
		"kubectl_kubeconfig ansible_kubectl_kubeconfig ansible_kubectl_config K8S_AUTH_KUBECONFIG",
		"kubectl_local_env_vars ansible_kubectl_local_env_vars",
		"kubectl_namespace ansible_kubectl_namespace K8S_AUTH_NAMESPACE",
		"kubectl_password ansible_kubectl_password K8S_AUTH_PASSWORD",
		"kubectl_pod ansible_kubectl_pod K8S_AUTH_POD",
		"kubectl_token ansible_kubectl_token ansible_kubectl_api_key K8S_AUTH_TOKEN K8S_AUTH_API_KEY",
		"kubectl_username ansible_kubectl_username ansible_kubectl_user K8S_AUTH_USERNAME",
		"validate_certs ansible_kubectl_verify_ssl ansible_kubectl_validate_certs K8S_AUTH_VERIFY_SSL",
		"remote_addr inventory_hostname ansible_host ansible_ssh_host",
	),
	"lxc": slices.Concat(
		implemented("remote_addr inventory_hostname ansible_host ansible_lxc_host"),
		harmless("it is the shell that starts the task's own, where drover uses /bin/sh",
			"executable ansible_executable ansible_lxc_executable",
		),
	),
	"lxd": slices.Concat(
		implemented(
			"project ansible_lxd_project",
			"remote ansible_lxd_remote",
			"remote_addr inventory_hostname ansible_host ansible_lxd_host",
			"remote_user ansible_user ANSIBLE_REMOTE_USER defaults.remote_user",
		),
		refusedUnless(oneOf("su", "/bin/su", "/usr/bin/su"), "lxd_become_method lxd_become_method"),
		harmless("it is the shell that starts the task's own, where drover uses /bin/sh",
			"executable ansible_executable ansible_lxd_executable",
		),
	),
	"incus": slices.Concat(
		implemented(
			"project ansible_incus_project",
			"remote ansible_incus_remote",
			"remote_addr inventory_hostname ansible_host ansible_incus_host",
			"remote_user ansible_user ANSIBLE_REMOTE_USER defaults.remote_user",
		),
		refusedUnless(oneOf("su", "/bin/su", "/usr/bin/su"), "incus_become_method incus_become_method"),
		harmless("it is the shell that starts the task's own, where drover uses /bin/sh",
			"executable ansible_executable ansible_incus_executable",
		),
	),
	"jail": implemented(
		"remote_addr inventory_hostname ansible_host ansible_jail_host",
		"remote_user ansible_user ansible_jail_user ANSIBLE_REMOTE_USER defaults.remote_user",
	),
	"chroot": slices.Concat(
		implemented(
			"chroot_exe ansible_chroot_exe ANSIBLE_CHROOT_EXE chroot_connection.exe",
			"remote_addr inventory_hostname ansible_host",
		),
		harmless("it is the shell that starts the task's own, where drover uses /bin/sh",
			"executable ansible_executable ANSIBLE_EXECUTABLE defaults.executable",
		),
		harmless("chroot itself refuses a user who may not use it",
			"disable_root_check ansible_chroot_disable_root_check ANSIBLE_CHROOT_DISABLE_ROOT_CHECK chroot_connection.disable_root_check",
		),
	),
	"nsenter": implemented("nsenter_pid ansible_nsenter_pid ANSIBLE_NSENTER_PID nsenter_connection.nsenter_pid"),
	// Mitogen's connections.
	"machinectl": implemented(
		"remote_addr inventory_hostname ansible_host ansible_machinectl_host",
		"remote_user ansible_user ansible_machinectl_user ANSIBLE_REMOTE_USER defaults.remote_user",
	),
	"setns": implemented(
		"kind mitogen_kind",
		"remote_addr inventory_hostname ansible_host ansible_setns_host",
		"remote_user ansible_user ANSIBLE_REMOTE_USER defaults.remote_user",
	),
}

// OtherMethod stands for a become method that only a program's own connection knows.
const OtherMethod = "become"

// BecomeMethods has the become plugins.
var BecomeMethods = map[string]Table{
	OtherMethod: implemented(
		"become_exe ansible_become_exe ANSIBLE_BECOME_EXE privilege_escalation.become_exe",
		"become_flags ansible_become_flags ANSIBLE_BECOME_FLAGS privilege_escalation.become_flags",
		"become_pass ansible_become_password ansible_become_pass ANSIBLE_BECOME_PASS",
		"become_user ansible_become_user ANSIBLE_BECOME_USER privilege_escalation.become_user",
	),
	"sudo": implemented(
		"become_exe ansible_become_exe ansible_sudo_exe ANSIBLE_BECOME_EXE ANSIBLE_SUDO_EXE privilege_escalation.become_exe sudo_become_plugin.executable",
		"become_flags ansible_become_flags ansible_sudo_flags ANSIBLE_BECOME_FLAGS ANSIBLE_SUDO_FLAGS privilege_escalation.become_flags sudo_become_plugin.flags",
		"become_pass ansible_become_password ansible_become_pass ansible_sudo_pass ANSIBLE_BECOME_PASS ANSIBLE_SUDO_PASS sudo_become_plugin.password",
		"become_user ansible_become_user ansible_sudo_user ANSIBLE_BECOME_USER ANSIBLE_SUDO_USER privilege_escalation.become_user sudo_become_plugin.user",
		"sudo_chdir ansible_sudo_chdir ANSIBLE_SUDO_CHDIR sudo_become_plugin.chdir",
	),
	"su": slices.Concat(
		implemented(
			"become_exe ansible_become_exe ansible_su_exe ANSIBLE_BECOME_EXE ANSIBLE_SU_EXE privilege_escalation.become_exe su_become_plugin.executable",
			"become_flags ansible_become_flags ansible_su_flags ANSIBLE_BECOME_FLAGS ANSIBLE_SU_FLAGS privilege_escalation.become_flags su_become_plugin.flags",
			"become_pass ansible_become_password ansible_become_pass ansible_su_pass ANSIBLE_BECOME_PASS ANSIBLE_SU_PASS su_become_plugin.password",
			"become_user ansible_become_user ansible_su_user ANSIBLE_BECOME_USER ANSIBLE_SU_USER privilege_escalation.become_user su_become_plugin.user",
		),
		harmless("any line that ends in a colon is taken for a prompt",
			"prompt_l10n ansible_su_prompt_l10n ANSIBLE_SU_PROMPT_L10N su_become_plugin.localized_prompts",
		),
	),
	"doas": slices.Concat(
		implemented(
			"become_exe ansible_become_exe ansible_doas_exe ANSIBLE_BECOME_EXE ANSIBLE_DOAS_EXE privilege_escalation.become_exe doas_become_plugin.executable",
			"become_flags ansible_become_flags ansible_doas_flags ANSIBLE_BECOME_FLAGS ANSIBLE_DOAS_FLAGS privilege_escalation.become_flags doas_become_plugin.flags",
			"become_pass ansible_become_password ansible_become_pass ansible_doas_pass ANSIBLE_BECOME_PASS ANSIBLE_DOAS_PASS doas_become_plugin.password",
			"become_user ansible_become_user ansible_doas_user ANSIBLE_BECOME_USER ANSIBLE_DOAS_USER privilege_escalation.become_user doas_become_plugin.user",
		),
		harmless("any line that ends in a colon is taken for a prompt",
			"prompt_l10n ansible_doas_prompt_l10n ANSIBLE_DOAS_PROMPT_L10N doas_become_plugin.localized_prompts",
		),
	),
}

// others has the shell, and the one lookup that can be configured.
var others = map[string]Table{
	"sh": slices.Concat(
		implemented(
			"async_dir ansible_async_dir ANSIBLE_ASYNC_DIR defaults.async_dir",
			"remote_tmp ansible_remote_tmp ANSIBLE_REMOTE_TEMP ANSIBLE_REMOTE_TMP defaults.remote_tmp",
		),
		harmless("no file passes from the login to the become user",
			"admin_users ansible_admin_users ANSIBLE_ADMIN_USERS defaults.admin_users",
			"common_remote_group ansible_common_remote_group ANSIBLE_COMMON_REMOTE_GROUP defaults.common_remote_group",
			"system_tmpdirs ansible_system_tmpdirs ANSIBLE_SYSTEM_TMPDIRS defaults.system_tmpdirs",
			"world_readable_temp ansible_shell_allow_world_readable_temp ANSIBLE_SHELL_ALLOW_WORLD_READABLE_TEMP defaults.allow_world_readable_tmpfiles",
		),
	),
	"url": slices.Concat(
		implemented(
			"ca_path ansible_lookup_url_ca_path ANSIBLE_LOOKUP_URL_CA_PATH url_lookup.ca_path",
			"follow_redirects ansible_lookup_url_follow_redirects ANSIBLE_LOOKUP_URL_FOLLOW_REDIRECTS url_lookup.follow_redirects",
			"force ansible_lookup_url_force ANSIBLE_LOOKUP_URL_FORCE url_lookup.force",
			"force_basic_auth ansible_lookup_url_force_basic_auth ANSIBLE_LOOKUP_URL_FORCE_BASIC_AUTH url_lookup.force_basic_auth",
			"http_agent ansible_lookup_url_agent ANSIBLE_LOOKUP_URL_AGENT url_lookup.agent",
			"timeout ansible_lookup_url_timeout ANSIBLE_LOOKUP_URL_TIMEOUT url_lookup.timeout",
		),
		refusedUnless(unset,
			"ciphers ansible_lookup_url_ciphers ANSIBLE_LOOKUP_URL_CIPHERS url_lookup.ciphers",
			"unix_socket ansible_lookup_url_unix_socket ANSIBLE_LOOKUP_URL_UNIX_SOCKET url_lookup.unix_socket",
			"unredirected_headers ansible_lookup_url_unredir_headers ANSIBLE_LOOKUP_URL_UNREDIR_HEADERS url_lookup.unredirected_headers",
		),
		refusedUnless(isFalse, "use_gssapi ansible_lookup_url_use_gssapi ANSIBLE_LOOKUP_URL_USE_GSSAPI url_lookup.use_gssapi"),
		harmless("no .netrc is read, so no credentials are sent unasked",
			"use_netrc ansible_lookup_url_use_netrc ANSIBLE_LOOKUP_URL_USE_NETRC url_lookup.use_netrc",
		),
	),
}
