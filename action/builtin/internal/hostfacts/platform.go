package hostfacts

import (
	"cmp"
	"regexp"
	"strings"
)

func (h *host) platform() {
	fqdn := h.fullName()
	_, domain, _ := strings.Cut(fqdn, ".")
	h.facts["system"] = h.system
	h.facts["kernel"] = h.kernel
	h.facts["kernel_version"] = h.kernelVersion
	h.facts["nodename"] = h.node
	h.facts["hostname"] = before(h.node, ".")
	h.facts["fqdn"] = fqdn
	h.facts["domain"] = domain
	h.architecture()
	h.setKnown("machine_id", cmp.Or(h.file("/var/lib/dbus/machine-id"), h.file("/etc/machine-id")))
	h.setKnown("python_version", at(strings.Fields(h.Text("python")), 1))
}

func (h *host) architecture() {
	architecture := h.machine
	bits := h.Text("bits")
	if len(architecture) == 4 && architecture[0] == 'i' && strings.HasSuffix(architecture, "86") {
		architecture = "i386"
	}
	if bits == "" && (strings.Contains(h.machine, "64") || h.machine == "s390x") {
		bits = "64"
	}
	h.facts["machine"] = h.machine
	h.facts["architecture"] = architecture
	h.facts["userspace_bits"] = cmp.Or(bits, "32")
	if architecture == "x86_64" && bits == "64" {
		h.facts["userspace_architecture"] = "x86_64"
	} else if architecture == "x86_64" || architecture == "i386" {
		h.facts["userspace_architecture"] = "i386"
	}
}

var pythonVersion = regexp.MustCompile(`^Python (\d+)\.(\d+)\.(\d+)(?:(a|b|rc)(\d+))?`)

func (h *host) python() {
	m := pythonVersion.FindStringSubmatch(h.Text("python"))
	if m == nil {
		return
	}
	level := map[string]string{"": "final", "a": "alpha", "b": "beta", "rc": "candidate"}[m[4]]
	major := number(m[1])
	minor := number(m[2])
	micro := number(m[3])
	serial := number(m[5])
	kind := "cpython"
	if strings.Contains(h.Text("python"), "PyPy") {
		kind = "pypy"
	}
	h.facts["python"] = Facts{
		"executable": h.Text("python_path"), "type": kind, "version_info": []any{major, minor, micro, level, serial},
		"version": Facts{"major": major, "minor": minor, "micro": micro, "releaselevel": level, "serial": serial},
	}
}

func (h *host) user() {
	ids := pairs(strings.Fields(h.Text("id")), "=")
	id := func(keys ...string) int64 { return number(before(cmp.Or(ids[keys[0]], ids[keys[len(keys)-1]]), "(")) }
	h.facts["real_user_id"] = id("uid")
	h.facts["effective_user_id"] = id("euid", "uid")
	h.facts["real_group_id"] = id("gid")
	h.facts["effective_group_id"] = id("egid", "gid")

	entry := strings.Split(at(h.Lines("passwd"), 0), ":")
	if len(entry) < 7 { // A container's user may have no account.
		login := strings.Split(h.Answers["login"], "\n")
		entry = []string{cmp.Or(login[0], ids["uid"]), "", ids["uid"], before(ids["gid"], "("), "", at(login, 1), at(login, 2)}
	}
	last := len(entry) - 1 // macOS has three more fields in the middle.
	h.facts["user_id"] = entry[0]
	h.facts["user_uid"] = id("uid")
	h.facts["user_gid"] = number(entry[3])
	h.facts["user_gecos"] = entry[last-2]
	h.facts["user_dir"] = entry[last-1]
	h.facts["user_shell"] = entry[last]
}

var assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)

func (h *host) environment() {
	entries := strings.Split(h.Answers["env0"], "\x00")
	for line := range strings.SplitSeq(strings.TrimSuffix(h.Answers["env"], "\n"), "\n") {
		if assignment.MatchString(line) {
			entries = append(entries, line)
		} else if h.Has("env") { // Without env -0, this is the best guess at a value of several lines.
			entries[len(entries)-1] += "\n" + line
		}
	}
	env := map[string]string{}
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	h.facts["env"] = env
}

func (h *host) commandLine() {
	text := h.file("/proc/cmdline")
	if text == "" {
		return
	}
	last := Facts{}
	every := Facts{}
	for _, word := range commandLineWord.FindAllString(text, -1) {
		name, text, valued := strings.Cut(word, "=")
		var value any = true
		if valued {
			value = text
		}
		switch earlier := every[name].(type) {
		case string:
			every[name] = []any{earlier, value}
		case []any:
			every[name] = append(earlier, value)
		default:
			every[name] = value
		}
		last[name] = value
	}
	h.facts["cmdline"] = last
	h.facts["proc_cmdline"] = every
}

var commandLineWord = regexp.MustCompile(`(?:"[^"]*"|\S)+`)

func (h *host) systemd() {
	if lines := h.Lines("systemd"); len(lines) > 1 {
		h.facts["systemd"] = Facts{"version": number(at(strings.Fields(lines[0]), 1)), "features": lines[1]}
	}
}
