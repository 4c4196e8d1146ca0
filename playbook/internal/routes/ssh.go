package routes

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/run/authored"
)

// ssh returns the way to the host by the ssh plugin.
func (r *route) ssh() ssh.Dialer {
	o := r.options("ssh")
	d := r.login(o, o.address("host"))
	authored.Option(o.Options, &d.Retries, "reconnection_retries")
	if o.text("password_mechanism") == "disable" {
		d.Password = ""
	}
	// A configuration that spells out Ansible's default does not ask for a program, but a variable does.
	if !authored.OptionVariable(o.Options, &d.Program, "ssh_executable") && o.text("ssh_executable") != "ssh" {
		d.Program = o.text("ssh_executable")
	}
	if provider := o.text("pkcs11_provider"); provider != "" {
		d.Program = cmp.Or(d.Program, "ssh")
		d.Options = append(d.Options, "PKCS11Provider="+strconv.Quote(provider))
		d.Passphrase, d.Password = d.Password, "" // It is the token's PIN, and not for the server.
	}
	return d
}

// paramiko returns the way to the host by the paramiko_ssh plugin, which the same client serves.
func (r *route) paramiko() ssh.Dialer {
	o := r.options("paramiko_ssh")
	d := r.login(o, o.address("remote_addr"))
	if o.boolean("host_key_checking", true) && o.boolean("host_key_auto_add", false) {
		d.Options = append(d.Options, "StrictHostKeyChecking=accept-new")
	}
	if command := o.text("proxy_command"); command != "" {
		d.Options = append(d.Options, "ProxyCommand="+command)
	}
	return d
}

// login reads the options that the two plugins share from o, and those that only ssh has.
func (r *route) login(o options, address string) ssh.Dialer {
	d := ssh.Dialer{Host: address, User: o.text("remote_user"), Password: o.text("password"), Warn: r.router.Warn}
	authored.Option(o.Options, &d.Port, "port")
	authored.Option(o.Options, &d.ConnectTimeout, "timeout")
	if file := o.text("private_key_file"); file != "" {
		d.KeyFiles = []string{files.ExpandHome(file)}
	}
	if !o.boolean("host_key_checking", true) {
		d.Options = []string{"StrictHostKeyChecking=no"}
	}

	ofSSH := r.options("ssh")
	if key := ofSSH.text("private_key"); key != "" {
		d.Keys = [][]byte{[]byte(key)}
	}
	d.Passphrase = ofSSH.text("private_key_passphrase")
	d.Args = slices.Concat(ofSSH.words("ssh_args"), ofSSH.words("ssh_common_args"), ofSSH.words("ssh_extra_args"))
	return d
}
