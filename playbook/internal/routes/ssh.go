package routes

import (
	"fmt"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/run/authored"
)

// ssh returns the way to the host over SSH. As in Ansible, a variable with
// ansible_ssh_ in its name beats the general one.
func (r *route) ssh() (connection.Dialer, error) {
	preset := r.router.Defaults
	d := ssh.Dialer{
		Host:           r.Host,
		User:           preset.RemoteUser,
		Port:           preset.RemotePort,
		Password:       preset.Password,
		ConnectTimeout: preset.ConnectTimeout,
		Warn:           r.router.Warn,
	}
	variable(r, &d.Host, "ansible_ssh_host", "ansible_host")
	setting(r, &d.Port, authored.Port, "ansible_ssh_port", "ansible_port")
	setting(r, &d.User, authored.RemoteUser, "ansible_ssh_user", "ansible_user")
	variable(r, &d.Password, "ansible_ssh_password", "ansible_ssh_pass", "ansible_password")
	variable(r, &d.Passphrase, "ansible_ssh_private_key_passphrase", "ansible_private_key_passphrase")
	variable(r, &d.ConnectTimeout, "ansible_ssh_timeout", "ansible_timeout")

	keyFile := preset.PrivateKeyFile
	variable(r, &keyFile, "ansible_ssh_private_key_file", "ansible_private_key_file")
	if keyFile != "" {
		d.KeyFiles = []string{files.ExpandHome(keyFile)}
	}
	var key string
	if variable(r, &key, "ansible_ssh_private_key", "ansible_private_key") {
		d.Keys = [][]byte{[]byte(key)}
	}

	checking := !preset.InsecureIgnoreHostKeys
	variable(r, &checking, "ansible_ssh_host_key_checking", "ansible_host_key_checking")
	if !checking {
		d.Options = []string{"StrictHostKeyChecking=no"}
	}

	args, err := r.sshArgs()
	if err != nil {
		return nil, fmt.Errorf("the ssh arguments: %w", err)
	}
	d.Args = args
	return d, nil
}

// sshArgs returns the flags that Ansible would give to ssh. Each variable replaces only its own setting.
func (r *route) sshArgs() ([]string, error) {
	d := r.router.Defaults
	variable(r, &d.SSHArgs, "ansible_ssh_args")
	variable(r, &d.SSHCommonArgs, "ansible_ssh_common_args")
	variable(r, &d.SSHExtraArgs, "ansible_ssh_extra_args")
	return kv.Split(d.SSHArgs + " " + d.SSHCommonArgs + " " + d.SSHExtraArgs)
}
