package drovertest_test

// path picks from few names, any of which can come to be a file, a directory or a link.
func (d *twinDice) path() string {
	if d.chance(8) {
		return d.word("/home/tester/a /home/ann/a ~tester/a /srv/twin/d/../a /srv/twin/d/ /srv/twin/e/ /srv/twin/l/")
	}
	return "/srv/twin/" + d.word("a a a b b l l d/a d/a d/b d/l e e/a e/d/b l/a")
}

func (d *twinDice) directory() string { return "/srv/twin" + d.word("/ /d /d /d /e /e /l /e/d") }

var twinAttributes = twinArgs{
	"mode":  maybe(30, "0644", "0600", "0666", "0755", "0777", "0750", "0444", "2775", "4755", "1777", "u+x", "g+w,o-r", "a=rX,u+w", "g-s"),
	"owner": maybe(15, "root", "tester", "tester", "ann", "ann", "1500", "stranger"),
	"group": maybe(15, "root", "tester", "staff", "staff", "sudo", "1500", "strangers"),
}

func fileTask(d *twinDice) twinTask {
	args := twinArgs{"path": d.path(), "follow": maybe(15, false)}
	switch state := d.word("absent absent absent directory directory touch touch link link hard file none"); state {
	case "absent":
		return d.task("file", twinArgs{"path": d.path(), "state": state})
	case "directory":
		args = twinArgs{"path": pickOf(d, d.path(), d.directory(), d.directory()), "state": state, "recurse": maybe(25, true), "follow": maybe(15, false)}
	case "link":
		// No link leads out of the folders that are compared.
		args["src"] = pickOf(d, d.path(), d.path(), "a", "b", "d", "l", "/srv/twin/d")
		args["state"] = state
		args["force"] = maybe(50, true)
	case "hard":
		args["src"] = d.path()
		args["state"] = state
		args["force"] = maybe(50, true)
	case "touch":
		args["state"] = state
		args["modification_time"] = maybe(30, "preserve", "202001020304.05")
		args["access_time"] = maybe(30, "preserve") // No time is given, as on a real disk each reading changes it.
	case "file":
		args["state"] = state
	}
	return d.task("file", args, twinAttributes)
}

func copyTask(d *twinDice) twinTask {
	args := twinArgs{"dest": d.path(), "force": maybe(10, false), "backup": maybe(15, true), "follow": maybe(20, true)}
	action := "copy"
	switch d.IntN(8) {
	case 0:
		action = "template"
		args["src"] = d.sources + "/page.j2"
	case 1:
		args["src"] = d.sources + d.word("/plain /plain /plain /large")
	case 2:
		args["src"] = d.sources + d.word("/tree /tree/ /tree/d")
		args["dest"] = d.directory()
		args["directory_mode"] = maybe(30, "0750", "0777")
	case 3:
		args["src"] = pickOf(d, d.path(), d.path(), "/srv/twin/d/")
		args["remote_src"] = true
	default:
		args["content"] = always("", "one\n", "one\ntwo\n", "[main]\nkey = 1\n", "no end")
	}
	return d.task(action, args, twinAttributes)
}

func editTask(d *twinDice) twinTask {
	file := twinArgs{"path": d.path(), "backup": maybe(12, true)}
	state := maybe(20, "absent")
	create := maybe(50, true)
	switch action := d.word("lineinfile blockinfile replace ini_file"); action {
	case "lineinfile":
		return d.task(action, file, twinAttributes, twinArgs{"line": always("one", "three"), "regexp": maybe(30, "^t"), "state": state, "create": create})
	case "blockinfile":
		return d.task(action, file, twinAttributes, twinArgs{"block": always("one", "a\nb"), "state": state, "create": create})
	case "replace":
		return d.task(action, file, twinAttributes, twinArgs{"regexp": always("e", "[a-z]$"), "replace": always("o", "e")})
	}
	return d.task("ini_file", file, twinAttributes, twinArgs{
		"section": "main", "option": "key", "value": always("1", "2"), "state": state, "create": maybe(20, false), "follow": maybe(30, true),
	})
}

func lookTask(d *twinDice) twinTask {
	switch d.IntN(4) {
	case 0:
		return d.task("slurp", twinArgs{"src": d.path()})
	case 1:
		return d.task("find", twinArgs{
			"paths": d.directory(), "recurse": maybe(60, true), "file_type": maybe(60, "any", "directory", "link"), "follow": maybe(25, true),
			"patterns": maybe(20, "a*"), "contains": maybe(20, "one"), "get_checksum": maybe(20, true), "depth": maybe(15, 1, 2),
			"age": maybe(10, "52w", "-52w", "soon"),
		})
	}
	return d.task("stat", twinArgs{"path": d.path(), "follow": maybe(40, true), "checksum_algorithm": maybe(20, "sha256")})
}

func otherFileTask(d *twinDice) twinTask {
	switch d.IntN(3) {
	case 0:
		where := pickOf(d, twinArgs{"path": d.directory()}, twinArgs{"path": d.directory()}, twinArgs{"state": "directory"})
		return d.task("tempfile", where, twinArgs{"prefix": "twintemp", "suffix": maybe(30, ".txt")})
	case 1:
		return d.task("assemble", twinAttributes, twinArgs{
			"src": d.directory(), "dest": always(d.path(), "/home/tester/a"), "delimiter": maybe(30, "--"), "regexp": maybe(30, "^a"), "backup": maybe(15, true),
		})
	}
	return d.task("unarchive", twinAttributes, twinArgs{
		"src": d.sources + "/archive.tar", "dest": d.directory(), "creates": maybe(15, d.path()), "exclude": maybe(40, []any{"d"}, []any{"a", "b"}),
	})
}
