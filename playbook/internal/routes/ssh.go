package routes

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/connection/ssh"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/run/authored"
)

// unchecked is the option that host_key_checking = false stands for.
const unchecked = "StrictHostKeyChecking=no"

// ssh returns the way to the host by the ssh plugin.
func (r *route) ssh() ssh.Dialer {
	o := r.options("ssh")
	d := r.login(o, o.address("host"))
	if key := o.text("private_key"); key != "" {
		d.Keys = [][]byte{[]byte(key)}
	}
	d.Passphrase = o.text("private_key_passphrase")
	d.Args = slices.Concat(o.words("ssh_args"), o.words("ssh_common_args"), o.words("ssh_extra_args"))
	authored.Option(o.Options, &d.Retries, "reconnection_retries")
	yieldTo(o.words("ssh_args"), &d)
	if o.text("password_mechanism") == "disable" {
		d.Password = ""
	}
	// With this prompt, the password is a key's passphrase, and not for the server.
	if prompt := o.text("sshpass_prompt"); strings.Contains(prompt, "phrase") {
		d.Passphrase = cmp.Or(d.Passphrase, d.Password)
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

// contested finds, in a word of ssh's arguments, a flag or an option for something that the plugin has an option for too.
// Flags that take no value may come before it in the word.
var contested = regexp.MustCompile(`^-[1246AaCfGgKkMNnqsTtVvXxYy]*([lp])|` +
	`^(?:-[1246AaCfGgKkMNnqsTtVvXxYy]*o)?\s*(?i:(user|port|connecttimeout|stricthostkeychecking))[\s=]`)

// yieldTo unsets what args set too. Ansible puts ssh_args before its own options, and ssh takes the first value.
func yieldTo(args []string, d *ssh.Dialer) {
	for _, word := range args {
		found := contested.FindStringSubmatch(word)
		if found == nil {
			continue
		}
		switch strings.ToLower(found[1] + found[2]) {
		case "l", "user":
			d.User = ""
		case "p", "port":
			d.Port = 0
		case "connecttimeout":
			d.ConnectTimeout = 0
		case "stricthostkeychecking":
			d.Options = slices.DeleteFunc(d.Options, func(option string) bool { return option == unchecked })
		}
	}
}

// paramiko returns the way to the host by the paramiko_ssh plugin, which the same client serves.
func (r *route) paramiko() ssh.Dialer {
	o := r.options("paramiko_ssh")
	d := r.login(o, o.address("remote_addr"))
	d.ConfigFile = "none" // OpenSSH's files could lead to another host than Ansible reaches.
	if o.boolean("host_key_checking", true) && o.boolean("host_key_auto_add", false) {
		d.Options = append(d.Options, "StrictHostKeyChecking=accept-new")
	}
	if command := o.text("proxy_command"); command != "" {
		d.Options = append(d.Options, "ProxyCommand="+command)
	}
	return d
}

// login reads the options that the two plugins share.
func (r *route) login(o options, address string) ssh.Dialer {
	d := ssh.Dialer{Host: address, User: o.text("remote_user"), Password: o.text("password"), Warn: r.router.Warn}
	authored.Option(o.Options, &d.Port, "port")
	authored.Option(o.Options, &d.ConnectTimeout, "timeout")
	if file := o.text("private_key_file"); file != "" {
		d.KeyFiles = []string{files.ExpandHome(file)}
	}
	if !o.boolean("host_key_checking", true) {
		d.Options = []string{unchecked}
	}
	return d
}
