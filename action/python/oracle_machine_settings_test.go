package python_test

import (
	"regexp"
	"strings"
)

var cronBackup = regexp.MustCompile(`^/tmp/crontab\w{8}$`)

// Backups are shown without their names, which are random, and their line ends, which Ansible tidies.
var showCrontabs = showFiles("/etc/cron.d /srv/jobs") + `for user in root ann; do crontab -u $user -l 2>&1 | cat -A; done
for f in /tmp/crontab*; do [ ! -f "$f" ] || { stat -c '%A %U' "$f"; tr -d '\r' <"$f" | grep .; }; done`

func cronCase(d *dice, check bool) machineCase {
	args := map[string]any{}
	d.maybe(2, args, "user", "root", "ann")
	d.maybe(2, args, "cron_file", "app", "app", "/etc/cron.d/app", "link", "app.cron", "new")
	d.maybe(3, args, "state", "absent")
	d.maybe(6, args, "backup", true)
	runAs := ""
	if args["cron_file"] != nil {
		runAs = "root "
		if d.IntN(8) > 0 {
			args["user"] = pick(d, "root", "root", "ann")
		}
	}
	if d.IntN(4) == 0 {
		d.cronVariable(args)
	} else {
		d.cronJob(args)
		if check && args["disabled"] != true {
			d.maybe(3, args, "job", "x\n# more") // Ansible would add the second line on each real run.
		}
	}

	job := func() string {
		return pick(d, "* * * * * ", "* * * * * ", "#* * * * * ", "@daily ", "0\t3 * * * ") + runAs + pick(d, "x", "x", "y é")
	}
	content := d.someOf(5, "#Ansible: a\n"+job(), "#Ansible: a\n"+job(), "#Ansible: b é\n"+job(), pick(d, "#Ansible: \n", "#Ansible: None\n")+job(), job(),
		`PATH="/bin"`, "PATH=/usr/bin", `MAILTO=""`, "SHELL = /bin/sh", "# note", "")
	plant := "rm -f /etc/cron.d/* /var/spool/cron/crontabs/* /tmp/crontab* /srv/jobs; cd /etc/cron.d\n"
	switch {
	case args["cron_file"] != nil:
		content = pick(d, content, content, strings.TrimSuffix(content, "\n"), strings.ReplaceAll(content, "\n", "\r\n"))
		plant += writeFile("app", content) + "cp app app.cron; cp app /srv/jobs; ln -s /srv/jobs link; chmod 640 app"
		if args["state"] == "absent" {
			delete(args, "backup") // Ansible does not name the backup of a file that it removes.
		}
	case content != "":
		plant += writeFile("/srv/jobs", content) + "crontab /srv/jobs; crontab -u ann /srv/jobs"
	}
	return machineCase{plant, args}
}

func (d *dice) cronVariable(args map[string]any) {
	args["env"] = true
	args["name"] = pick(d, "PATH", "PATH", "PATH", "MAILTO", "SHELL", "NEW", "A B")
	args[pick(d, "job", "value")] = pick[any](d, "/bin", "/bin", "", "a b=c", 1)
	d.maybe(3, args, pick(d, "insertafter", "insertbefore"), "PATH", "MAILTO")
	if args["name"] == "A B" || args["insertafter"] != nil || args["insertbefore"] != nil {
		delete(args, "backup") // Ansible leaves one behind if the task fails.
	}
}

func (d *dice) cronJob(args map[string]any) {
	args["name"] = pick(d, "a", "a", "a", "b é", "new")
	if d.IntN(15) > 0 {
		args["job"] = pick(d, "x", "x", "x", "x\n", "y é", ` date +\%F >>"$HOME/log" 2>&1 `)
	}
	d.maybe(6, args, "minute", 0, "*/5", "*", "05")
	d.maybe(8, args, "hour", 3, "1-5,7")
	d.maybe(12, args, pick(d, "day", "dom", "month", "weekday", "dow"), 1, "*")
	d.maybe(5, args, "special_time", "daily", "reboot")
	d.maybe(6, args, "disabled", true, "no")
	d.maybe(30, args, "insertafter", "PATH")
}

// Only names below net belong to the machine. Any other would be set in the real machine's kernel.
const (
	ttl       = "net.ipv4.ip_default_ttl"
	forward   = "net.ipv4.ip_forward"
	portRange = "net.ipv4.ip_local_port_range"
	writeOnly = "net.ipv4.route.flush"
	unknown   = "net.ipv4.none"
)

var showParameters = showFiles("/etc/sysctl.conf /etc/sysctl.d") + "sysctl " + ttl + " " + forward + " " + portRange

func sysctlCase(d *dice, _ bool) machineCase {
	values := map[string][]any{
		ttl:       {64, "64", " 64 ", 70, "bad"},
		forward:   {0, 1, true, "no", "On"},
		portRange: {"20000 30000", "20000\t30000", "21000  31000"},
		writeOnly: {1},
		unknown:   {1, "a=b é"},
	}
	name := pick(d, ttl, ttl, ttl, forward, forward, portRange, portRange, writeOnly, unknown)
	args := map[string]any{pick(d, "name", "key"): pick(d, name, name, name, " "+name, strings.ReplaceAll(name, ".", "/"))}
	if d.IntN(20) > 0 {
		args[pick(d, "value", "val")] = pick(d, values[name]...)
	}
	d.maybe(4, args, "state", "absent")
	d.maybe(2, args, "sysctl_set", true)
	d.maybe(3, args, "reload", false)
	d.maybe(4, args, "ignoreerrors", true)
	d.maybe(3, args, "sysctl_file", "/etc/sysctl.d/99-link.conf", "/etc/sysctl.d/new.conf")

	// Where a name is there twice, the values are equal, since Ansible keeps the wrong one.
	content := d.someOf(6, ttl+"=64", " "+ttl+" = 64 ", forward+pick(d, "=0", "\t=\t1"), portRange+" = 20000 30000",
		"-"+unknown+" = 1", "#"+ttl+"=3", "; note é", "  # indented", "")
	content = pick(d, content, content, strings.TrimSuffix(content, "\n"), strings.ReplaceAll(content, "\n", "\r\n"))
	plant := "rm -f /etc/sysctl.conf /etc/sysctl.d/*; ln -s ../sysctl.conf /etc/sysctl.d/99-link.conf\n" +
		"sysctl -w " + ttl + pick(d, "=64 ", "=64 ", "=65 ") + forward + pick(d, "=0 ", "=1 ") + portRange + "='20000 30000'\n"
	if content != "" {
		plant += writeFile("/etc/sysctl.conf", content) + "chmod 640 /etc/sysctl.conf; chgrp ann /etc/sysctl.conf"
	}
	return machineCase{plant, args}
}

var showNames = showFiles("/etc/hostname /etc/HOSTNAME /etc/machine-info /etc/sysconfig /etc/conf.d") + "uname -n"

func hostnameCase(d *dice, _ bool) machineCase {
	name := func() string { return pick(d, "box", "box", "box", "web-1", "Web2.example.org") }
	args := map[string]any{"name": name()}
	plant := "mkdir -p /run/systemd/system /etc/sysconfig /etc/conf.d; rm -f /etc/hostname /etc/HOSTNAME /etc/machine-info\n" +
		"hostname " + name() + "\n"
	if d.IntN(6) > 0 {
		plant += writeFile("/etc/hostname", name()+pick(d, "\n", "\n", "", " \r\n")) + "cp /etc/hostname /etc/HOSTNAME\n"
	}
	plant += writeFile("/etc/sysconfig/network", d.someOf(3, "NETWORKING=yes", "#HOSTNAME=old", "")+"HOSTNAME="+name()+pick(d, "\n", "", "\nA=1"))
	plant += writeFile("/etc/conf.d/hostname", d.someOf(2, "# note", `#hostname="old"`)+`hostname="`+name()+"\"\n")
	if d.IntN(2) == 0 {
		d.maybe(2, args, "use", "systemd", "debian")
		return machineCase{plant, args}
	}
	d.maybe(2, args, "use", "sles", "redhat", "openrc")
	return machineCase{plant + "rmdir /run/systemd/system", args}
}
