package python_test

import (
	"strings"

	"github.com/drover/drover/internal/posix/quote"
)

func writeFile(name, content string) string {
	return "printf %s " + quote.Word(content) + " >" + name + "\n"
}

// someOf returns up to limit of the lines, each at most once, in any order.
func (d *dice) someOf(limit int, lines ...string) (text string) {
	for _, i := range d.Perm(len(lines))[:d.IntN(limit+1)] {
		text += lines[i] + "\n"
	}
	return text
}

func iniCase(d *dice, check bool) machineCase {
	content := ""
	for range d.IntN(10) {
		content += pick(d, "[s]", "[s]", "[ s ] ; c", "[t]", " [s]", "[broken", "a = 1", "a = 1", "a=1", "a=2", " a\t= 3", "a = 1 ", "a", "a =",
			"#a = 1", "; a=2", " # a", "##a=1", "ab = 1", "A = 1", "a.b = é", "k = 1", "k=2", "#k = 3", "", " ", "# note") + "\n"
	}
	content = pick(d, "", "[s]\n") + content + pick(d, "", "", "", "b=1")
	name := pick(d, "file", "file", "file", "file", "file", "file", "link", "link", "dangling", "new", "sub/new")

	args := map[string]any{pick(d, "path", "dest"): "/srv/ini/" + name, "option": pick(d, "a", "a", "a", "a", "a.b", "k")}
	if d.IntN(5) > 0 {
		args["section"] = pick(d, "s", "s", "s", "t")
		d.maybe(10, args, "option", "")
		d.maybe(4, args, "section_has_values",
			[]any{map[string]any{"option": "ab"}}, []any{map[string]any{"option": "A", "value": 1}},
			[]any{map[string]any{"option": "ab", "values": []any{"1", "2"}}, map[string]any{"option": "A", "value": ""}})
	}
	switch d.IntN(8) {
	case 0:
		args["allow_no_value"] = true
	case 1, 2:
		args["values"] = pick(d, []any{"1", "2"}, []any{"3", 1, "4", "3"}, []any{""}, []any{})
	default:
		args["value"] = pick[any](d, "1", 1, "2", "é", "", true, "x = y")
	}
	if name != "sub/new" {
		d.maybe(4, args, "state", "absent")
	}
	if args["option"] == "" && args["state"] == nil {
		args["section"] = "new" // In one that exists, Ansible takes an empty line for the option.
	}
	for _, option := range []string{"exclusive", "modify_inactive_option", "no_extra_spaces", "ignore_spaces", "follow"} {
		d.maybe(2, args, option, true, false)
	}
	d.maybe(10, args, "create", false)
	if args["section_has_values"] == nil { // Otherwise both runs may make a backup, and those have no order.
		d.maybe(8, args, "backup", true)
	}
	if !check && (name == "file" || args["state"] == nil) {
		d.maybe(4, args, "mode", "0600", "0640", "u+x,o=r")
		if name != "link" && name != "dangling" {
			d.maybe(6, args, "owner", "ann")
		}
	}
	plant := "rm -rf /srv/ini; mkdir /srv/ini; cd /srv/ini; ln -s file link; ln -s nothing dangling\n" +
		writeFile("file", content) + "chmod 640 file; chown daemon:ann file"
	return machineCase{plant, args}
}

func keyCase(d *dice, _ bool) machineCase {
	variants := func() []string {
		return []string{
			pick(d, "ssh-rsa AAAA one", "ssh-rsa AAAA ", "no-pty ssh-rsa AAAA one", `from="a, b",no-pty ssh-rsa AAAA one`),
			pick(d, "ssh-ed25519 BBBB two é", `command="echo \"x y\"" ssh-ed25519 BBBB it's "two`),
			pick(d, "ecdsa-sha2-nistp256 CCCC # three", "sk-ssh-ed25519-cert-v01@openssh.com CCCC three"),
		}
	}
	content := d.someOf(6, append(variants(), "# note", "", "junk line", "#ssh-rsa AAAA one")...)
	keys := d.someOf(2, variants()[1:]...) + pick(d, variants()[0], "ssh-rsa  AAAA", "# none", `no-pty,from="a, b" ssh-rsa AAAA one`)

	args := map[string]any{"user": "ann", "key": keys}
	d.maybe(20, args, "user", "none", "0", "root")
	d.maybe(10, args, "key", "file:///srv/keys/given", "file:///srv/keys", "file:///none", "junk", "")
	d.maybe(4, args, "state", "absent")
	d.maybe(4, args, "exclusive", true)
	d.maybe(4, args, "key_options", "no-pty", "", `no-pty,from="a, b"`, `permitopen="a:1",permitopen="b:2"`)
	d.maybe(5, args, "comment", "one", "", "a b")
	d.maybe(4, args, "manage_dir", false)
	d.maybe(3, args, "follow", true)
	d.maybe(10, args, "validate_certs", false)
	d.maybe(3, args, "path", "/home/ann/.ssh/authorized_keys", "/srv/keys/new/ann", "~ann/.ssh/other")

	plant := "rm -rf /root/.ssh /home/ann/.ssh /srv/keys/*; cd /home/ann\n" + writeFile("/srv/keys/given", keys)
	switch d.IntN(6) {
	case 0:
	case 1:
		// Ansible also gives a link's target to the user when it replaces the link.
		plant += "mkdir .ssh; ln -s real .ssh/authorized_keys\n" + writeFile(".ssh/real", content) + "chmod 600 .ssh/real; chown ann: .ssh/real"
		if args["user"] == "root" {
			args["user"] = "ann"
		}
	default:
		plant += "mkdir .ssh\n" + writeFile(".ssh/authorized_keys", content)
	}
	return machineCase{plant, args}
}

func repositoryCase(d *dice, _ bool) machineCase {
	sources := []string{
		"deb http://a.test/debian stable main", "deb-src http://a.test/debian stable main", "deb file:/srv/repo ./",
		"deb [arch=amd64 signed-by=/k.gpg] https://b-c.test:8080/x_y/ s main contrib", "deb tor+http://é.test/~d s m",
	}
	list := func() string {
		lines := []string{"# note", "", "junk  line"}
		for _, source := range sources {
			lines = append(lines, pick(d, "", "", "# ")+source+pick(d, "", "", " # why"))
		}
		return d.someOf(3, lines...)
	}
	plant := "umask " + pick(d, "022", "077") + "; cd /etc/apt; rm -rf sources.list*; mkdir -m 755 sources.list.d\n"
	for _, name := range []string{"sources.list", "sources.list.d/one.list", "sources.list.d/a_test_debian.list", "sources.list.d/two.txt"} {
		if text := list(); text != "" {
			plant += writeFile(name, text)
		}
	}

	source := pick(d, sources...)
	args := map[string]any{"repo": source, pick(d, "update_cache", "update-cache"): false}
	d.maybe(4, args, "repo", strings.ReplaceAll(source, " ", "  "), " "+source+" # mine", "#"+source, "junk", "")
	d.maybe(3, args, "state", "absent")
	d.maybe(3, args, "filename", "one", "new", "new.list", "/etc/apt/sources.list.d/one")
	d.maybe(3, args, "mode", "0600", 0o640, "g+w")
	d.maybe(8, args, "codename", "trusty")
	d.maybe(8, args, "validate_certs", false)
	d.maybe(8, args, "install_python_apt", false)
	return machineCase{plant, args}
}
