package drovertest_test

import (
	"maps"
	"slices"
	"strings"
)

const twinPackages = "tiny-hello tiny-hello tiny-lib tiny-app tiny-conf tiny-server tiny-server tiny-server tiny-c++"

func aptTask(d *twinDice) twinTask {
	action := d.word("apt apt apt package")
	switch n := d.IntN(20); {
	case n < 6:
		return d.task(action, twinArgs{
			"name": d.some(2, twinPackages+" tiny-absent tiny-h* tiny-hello=1.0"), "state": "absent", "purge": maybe(40, true), "autoremove": maybe(30, true),
		})
	case n < 7:
		return d.task("apt", twinArgs{"upgrade": always("safe", "dist"), "autoremove": maybe(30, true)})
	case n < 9:
		return d.task("apt", pickOf(d, twinArgs{"autoremove": true, "purge": maybe(40, true)}, twinArgs{"update_cache": true}, twinArgs{"clean": true}))
	case n < 10:
		return d.task(action, twinArgs{"name": d.word("tiny-absent tiny-unmet tiny-hello=3.0 tiny-none*")})
	}
	return d.task(action, twinArgs{
		"name":  d.some(2, twinPackages+" tiny-hello=1.0 tiny-server=1.0 tiny-server=1.0 tiny-hello=1.* tiny-hello>=1.5 tiny-l*"),
		"state": always("present", "present", "latest"), "allow_downgrade": maybe(50, true), "only_upgrade": maybe(8, true),
		"autoremove": maybe(10, true), "fail_on_autoremove": maybe(10, true), "policy_rc_d": maybe(10, 101),
		"dpkg_options": maybe(15, "force-confnew", "force-confold,force-confmiss"), "default_release": maybe(3, "nonsense"),
	})
}

func packageFactsTask(d *twinDice) twinTask {
	return d.task("package_facts", twinArgs{"manager": maybe(50, "apt", "rpm")})
}

func repositoryTask(d *twinDice) twinTask {
	return d.task("apt_repository", twinArgs{
		"repo": "deb [trusted=yes] file:/srv/repo-" + d.word("one two") + " ./", "state": maybe(35, "absent"), "filename": maybe(50, "twin"),
		"update_cache": maybe(50, false), "update_cache_retries": 1, "mode": maybe(20, "0664"),
	})
}

// configurationTask changes or removes a package's configuration file.
func configurationTask(d *twinDice) twinTask {
	path := d.word("/etc/tiny.conf /etc/tiny-server/server.conf /etc/tiny-server/server.conf")
	if d.chance(30) {
		return d.task("file", twinArgs{"path": path, "state": "absent"})
	}
	return d.task("lineinfile", twinArgs{"path": path, "line": "mine=1", "create": maybe(40, true), "mode": maybe(30, "0640")})
}

func serverTask(d *twinDice) twinTask { return d.unitTask("tiny-server") }

// twinUnits are those whose state is compared.
var twinUnits = strings.Fields("twin-a twin-b twin-alias twin-t@one twin-t@two twin-a.timer tiny-server cron")

func unitTask(d *twinDice) twinTask {
	if d.chance(8) {
		return d.task("systemd_service", twinArgs{"daemon_reload": true})
	}
	return d.unitTask(d.word("twin-a twin-a twin-a.service twin-b twin-b twin-alias twin-t@one twin-t@two twin-a.timer twin-a.timer cron"))
}

func (d *twinDice) unitTask(name string) twinTask {
	args := twinArgs{"name": name, "state": maybe(75, "started", "started", "stopped", "restarted", "reloaded"), "enabled": maybe(40, true, true, false)}
	if name == "cron" { // The real one has an init script too, which takes part in enabling and masking.
		return d.task("service", twinArgs{"name": name, "state": args["state"]})
	}
	if d.chance(30) {
		return d.task("service", args)
	}
	return d.task("systemd_service", args, twinArgs{"masked": maybe(20, true, false, false), "daemon_reload": maybe(30, true), "force": maybe(10, true)})
}

func unitFileTask(d *twinDice) twinTask {
	const dir = "/etc/systemd/system/"
	name := d.word("twin-a.service twin-a.service twin-b.service twin-b.service twin-t@.service twin-a.timer twin-a.service.d/more.conf")
	text := "[Unit]\nDescription=" + d.word("First Second") + "\n"
	switch {
	case d.chance(8):
		return d.task("file", twinArgs{"path": dir + name, "state": "absent"})
	case strings.HasSuffix(name, ".conf"):
		return d.task("ini_file", twinArgs{
			"path": dir + name, "section": "Service", "option": "User", "value": always("worker", "root"), "no_extra_spaces": true,
		})
	case strings.HasSuffix(name, ".timer"):
		text += "[Timer]\nOnActiveSec=1d\n" + pickOf(d, "", "[Install]\nWantedBy=timers.target\n", "[Install]\nWantedBy=timers.target\n")
	default:
		text += d.serviceSection() + d.installSection(name)
	}
	return d.task("copy", twinArgs{"dest": dir + name, "content": text})
}

// firstUnits writes some, so that few tasks fail for the mere lack of a file.
func (d *twinDice) firstUnits() (tasks []twinTask) {
	for _, name := range []string{"twin-a.service", "twin-b.service", "twin-t@.service"} {
		args := twinArgs{"dest": "/etc/systemd/system/" + name, "content": d.serviceSection() + d.installSection(name)}
		tasks = append(tasks, twinTask{action: "copy", user: "root", args: args})
	}
	return tasks
}

func (d *twinDice) serviceSection() string {
	const sleep = "ExecStart=/bin/sleep infinity\n"
	text := "[Service]\n" + pickOf(d, sleep, sleep, sleep, sleep, "Type=exec\n"+sleep, "ExecStart=/bin/false\n", "Type=oneshot\nExecStart=/bin/true\n",
		"Type=oneshot\nRemainAfterExit=yes\nExecStart=/bin/true\n", "Type=oneshot\nExecStart=/bin/false\n")
	if d.chance(50) {
		text += pickOf(d, "ExecReload=/bin/true\n", "ExecReload=/bin/true\n", "ExecReload=/bin/false\n")
	}
	if d.chance(30) {
		text += "User=worker\n"
	}
	if d.chance(25) {
		text += pickOf(d, "Group=worker\n", "ExecStartPre=/bin/false\n", "WorkingDirectory=/home/worker\n",
			"EnvironmentFile=/srv/twin/none\n", "EnvironmentFile=-/srv/twin/none\n", "ExecStart=\n")
	}
	return text
}

func (d *twinDice) installSection(name string) string {
	const wanted = "[Install]\nWantedBy=multi-user.target\n"
	if strings.Contains(name, "@") {
		return pickOf(d, "", wanted, wanted)
	}
	return pickOf(d, "", wanted, wanted, wanted+"Alias=twin-alias.service\n", "[Install]\nRequiredBy=multi-user.target\n", "[Install]\nAlso=twin-a.timer\n")
}

func unitUserTask(d *twinDice) twinTask {
	return d.task("user", twinArgs{"name": "worker", "state": maybe(55, "absent")})
}

func serviceFactsTask(d *twinDice) twinTask { return d.task("service_facts") }

func cronTask(d *twinDice) twinTask {
	where := twinArgs{
		"name": always("one", "two"), "state": maybe(25, "absent"), "user": maybe(50, "root", "ann", "ann", "tester", "bob"),
		"cron_file": maybe(25, "twin"), "backup": maybe(10, true),
	}
	switch d.IntN(6) {
	case 0:
		return d.task("cron", where, twinArgs{"env": true, "job": always("a", "b c")})
	case 1:
		return d.task("cron", where, twinArgs{"special_time": always("reboot", "yearly"), "job": "true"})
	}
	// No job is ever due, as it would be a process of its user.
	return d.task("cron", where, twinArgs{
		"job": always("true", "true again"), "disabled": maybe(10, true), "day": "31", "month": always("2", "feb", "2,4", "2", "13"),
		"minute": maybe(50, "5", "*/10", "1-5,30", "0-30/2", "60", "x", "5/2"), "hour": maybe(20, "3", "0", "24"),
	})
}

// twinParameters belong to a network namespace, so they are the container's own. Each has values to try.
var twinParameters = map[string][]any{
	"net.ipv4.ip_forward":          {"0", "1", "on", "many"},
	"net.ipv4.conf.all.rp_filter":  {"0", "1", "2"},
	"net.ipv4.tcp_keepalive_time":  {"7200", "600"},
	"net.core.somaxconn":           {"4096", "1024", "many"},
	"net.ipv4.ip_local_port_range": {"32768 60999", "2000  50000"},
}

func sysctlTask(d *twinDice) twinTask {
	name := pickOf(d, slices.Sorted(maps.Keys(twinParameters))...)
	value := always(twinParameters[name]...)
	if d.chance(6) {
		name = "net.ipv4.nonsense"
	}
	return d.task("sysctl", twinArgs{
		"name": name, "value": value, "state": maybe(25, "absent"), "sysctl_set": maybe(35, true), "reload": maybe(25, false),
		"ignoreerrors": maybe(20, true), "sysctl_file": maybe(50, "/etc/sysctl.d/twin.conf", "/srv/twin/sysctl.conf"),
	})
}

func hostnameTask(d *twinDice) twinTask {
	return d.task("hostname", twinArgs{
		"name": always("box", "web1", "web1.example.test", "Web-2", "bad_name", "two words"), "use": maybe(30, "systemd", "debian"),
	})
}

// setupTask asks for the facts that tasks can change, and for those that say what the system is.
func setupTask(d *twinDice) twinTask {
	var filter []any
	for name := range strings.FieldsSeq(`user_* *_user_id *_group_id hostname nodename fqdn domain local system os_family
		distribution distribution_major_version distribution_release distribution_file_* pkg_mgr service_mgr`) {
		filter = append(filter, "ansible_"+name)
	}
	return d.task("setup", twinArgs{"gather_subset": always("min", "min", "!all,!min,user", "nonsense"), "filter": filter})
}

func localFactTask(d *twinDice) twinTask {
	return d.task("ini_file", twinArgs{
		"path": "/etc/ansible/facts.d/twin.fact", "section": "main", "option": "key", "value": always("1", "2"),
	})
}
