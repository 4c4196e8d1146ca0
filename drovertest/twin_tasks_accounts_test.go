package drovertest_test

const (
	twinUsers  = "ann ann bob bob bob cat cat crew"
	twinGroups = "crew crew team team staff bob ann"
)

func userTask(d *twinDice) twinTask {
	name := d.word(twinUsers)
	switch {
	case d.chance(20):
		return d.task("user", twinArgs{"name": name, "state": "absent", "remove": maybe(60, true), "force": maybe(25, true)})
	case d.chance(3):
		name = pickOf(d, "bad:name", "Capital.Dot", "4321", "4321", "two words")
	}
	args := twinArgs{
		"name": name, "uid": maybe(15, 1001, 1500, 1501, 900), "non_unique": maybe(10, true), "system": maybe(15, true),
		"comment": maybe(15, "", "Some One", "Zoë,,,", "Some One", "a:b"), "shell": maybe(15, "/bin/bash", "/bin/sh", "/bin/zsh", "/usr/sbin/nologin", "bash"),
		"group": maybe(15, d.word(twinGroups), "50"), "groups": maybe(25, d.some(2, twinGroups+" staff users adm"), []any{}), "append": maybe(15, true),
		"home": maybe(18, "/home/"+d.word(twinUsers), "/home/other", "/srv/twin/deep/home", "/srv/twin/d"), "move_home": maybe(30, true),
		"create_home": maybe(15, false), "skeleton": maybe(6, "/srv/twin/d", "/srv/twin/none"), "umask": maybe(8, "077", "027"),
		"password": maybe(18, "$6$salt$"+sha512Body, "$6$other$"+sha512Body, "!", "*", ""), "update_password": maybe(10, "on_create"),
		"password_lock": maybe(15, true, false), "expires": maybe(8, -1, 4102444800, 4202444800),
		"password_expire_min": maybe(5, 0, 2), "password_expire_max": maybe(5, 90, 99999), "password_expire_warn": maybe(5, 7, 14),
		"password_expire_account_disable": maybe(5, 30, -1), "uid_min": maybe(5, 2000, 500), "uid_max": maybe(4, 2000, 3000), "seuser": maybe(1, "user_u"),
	}
	if !d.chance(12) {
		return d.task("user", args)
	}
	return d.task("user", args, pickOf(d, twinArgs{"ssh_key_type": "ed25519"}, twinArgs{"ssh_key_type": "ecdsa"}, twinArgs{"ssh_key_bits": 1024}), twinArgs{
		"generate_ssh_key": true, "ssh_key_file": maybe(30, "key", "/srv/twin/key", "keys/deep/key"), "ssh_key_comment": maybe(40, "made here"),
		"ssh_key_passphrase": maybe(10, "long enough"), "force": maybe(20, true),
	})
}

const sha512Body = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefghijklmn"

func groupTask(d *twinDice) twinTask {
	name := d.word("crew crew crew team team team bob bob cat cat 4321")
	if d.chance(25) {
		return d.task("group", twinArgs{"name": name, "state": "absent", "force": maybe(20, true)})
	}
	return d.task("group", twinArgs{
		"name": name, "gid": maybe(40, 1001, 1002, 1500, 1501, 900, 50), "non_unique": maybe(10, true), "system": maybe(20, true),
		"gid_min": maybe(8, 2000, 500), "gid_max": maybe(6, 2000, 3000),
	})
}

func getentTask(d *twinDice) twinTask {
	if d.chance(20) { // The day of a password's change is in shadow, so only new accounts are asked for.
		return d.task("getent", twinArgs{"database": "shadow", "key": d.word(twinUsers)})
	}
	return d.task("getent", twinArgs{
		"database": always("passwd", "passwd", "group", "group", "nonsense"), "key": maybe(80, d.word(twinUsers), d.word(twinGroups), "1001"),
		"fail_key": maybe(25, false),
	})
}

func keyTask(d *twinDice) twinTask {
	const start = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI"
	return d.task("authorized_key", twinArgs{
		"user":  d.word(twinUsers + " ann tester"),
		"key":   always(start+"OMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl one", start+"AfuCHKVTjquxvt6CM6tdG4SLp1Btn/nOeHHE5UOzRdf two"),
		"state": maybe(25, "absent"), "exclusive": maybe(15, true), "key_options": maybe(15, "no-pty"),
		"path": maybe(15, "/srv/twin/keys/list"), "manage_dir": maybe(15, false),
	})
}

// homeTask leaves files that a change of their owner's account has to deal with.
func homeTask(d *twinDice) twinTask {
	name := d.word(twinUsers)
	return d.task("file", twinArgs{
		"path": always("/home/"+name+"/a", "/srv/twin/d/a", "/home/other"), "state": always("touch", "directory"),
		"owner": maybe(60, name, d.word(twinUsers)), "group": maybe(40, d.word(twinGroups)),
	})
}
