package drovertest_test

import (
	"regexp"
	"strings"

	"github.com/drover/drover/result"
)

// This file has all that TestTwins does not compare, each with its reason.

// uncompared matches the values of a result that are left out, by the action and their path, as in "stat Data.stat.inode".
var uncompared = anyOf(
	// Times, and where a file lies on its disk.
	`^(stat|find) .*\.([acm]time|inode|dev|blocks|block_size)$`,
	`Data\.cache_update_time$`,
	// Programs that a simulated machine does not run: file and lsattr.
	`^stat Data\.stat\.(mimetype|charset|version|attr_flags|attributes.*)$`,
	// apt's chatter. The diff has what it decided.
	`^(apt|package) Data\.std(out|err)(_lines\..*)?$`,
	// A Package says neither its architecture nor its origin.
	`^package_facts .*\.(arch|origin)$`,
	// The pid of a service.
	`Data\.status\.MainPID$`,
)

// partlyCompared has the collections of which the simulation has only some members. Those that match are compared.
var partlyCompared = map[string]*regexp.Regexp{
	"Data.ansible_facts.packages.": anyOf(`^tiny-`),
	"Data.ansible_facts.services.": anyOf(`^(twin|tiny)-`, `^cron\.service`),
	"Data.status.": anyOf(`^(Id|Description|LoadState|LoadError|ActiveState|SubState|Result|CanReload|NeedDaemonReload)$`,
		`^(FragmentPath|UnitFileState|User|Group|Type)$`),
}

// randomName matches the random part of the name of a backup or a temporary file.
var randomName = anyOf(`\.\d+\.\d{4}-[-\d@:]+~`, `twintemp\w+`, `/tmp/crontab\w+`)

// masked matches text that is different each time.
var masked = anyOf(
	randomName.String(),
	// Keys that were just made, and their fingerprints.
	`AAAA[\w+/=]+ (made|ansible-generated)`, `SHA256:[\w+/]+`,
	`process \d+`,
	// The times in a diff of attributes.
	`[am]time: \S+`,
)

// passwordDay matches the day of a password's last change, which for the first accounts is that of the image.
var passwordDay = regexp.MustCompile(`(?m)^([^:\n]+:[^:\n]*):\d{5}:(\d*:\d*:\d*:\d*:\d*:)$`)

// chatter matches what programs print beside their answer.
var chatter = anyOf(
	// apt's advice.
	`The following packages? (was|were) automatically installed .*\n(  .*\n)+Use .*\n`,
	`(The following additional packages will be installed|Recommended packages):\n(  .*\n)+`,
	`\nW: Problem unlinking .*`,
	// What systemctl did before the step that failed.
	`(Created symlink|Removed|Synchronizing state of|Executing:|Failed to enable auxiliary unit|Warning: The unit file,) .*\n`,
	`Unit \S+ does not exist, proceeding anyway\.\n`,
	`(?s:The unit files have no installation config.*?specified\.\n)`,
	// The remarks of the account tools and hostnamectl.
	`Hint: static hostname .*\n`, `user(add|mod):? [wW]arning: .*\n`,
	`userdel: .*(mail spool|not removed because|is not removed).*\n`,
	// What the script that ran a program puts around its words.
	`^cannot examine the target: `, ` \(exit status \d+\)$`,
)

// fileFailure matches the failure of a program such as mv, whose words name drafts and differ between versions.
// Of those only the cause is compared.
var (
	listingFailure = anyOf(`^(read|stat) /`)
	fileFailure    = anyOf(`\b(mv|rm|ln|cp|mkdir|mktemp|chmod|chown|chgrp|touch|stat|cat|head|find|sh): `, `(^|: )[a-z]+ [/~]\S*: `, `not writable`)
	fileCause      = anyOf(`(?i)Permission denied`, `Operation not permitted`, `No such file or directory`, `Not a directory`, `is a directory`,
		`File exists`, `Too many levels of symbolic links`, `invalid (user|group)`, `are the same file`)
)

// comparableFailure returns the words of a failure that both twins must have.
func comparableFailure(task twinTask, msg string) string {
	switch {
	case strings.HasPrefix(msg, "cannot become "), msg == "unknown user "+task.user: // The rest is sudo's.
		return "cannot become"
	case task.canFailHalfway(), task.action == "tempfile":
		return "failed"
	case task.args["generate_ssh_key"] == true, task.action == "assemble" && listingFailure.MatchString(msg): // A shell's words, or find's.
		return "failed"
	case strings.HasPrefix(msg, "Unable to "), strings.HasPrefix(msg, "failure during "), strings.HasPrefix(msg, "apt-get clean"):
		// systemctl goes on to say where its logs are, and apt-get to try further locks.
		first, _, _ := strings.Cut(msg, "\n")
		return first
	case task.action == "file" && task.args["state"] == "absent" && fileCause.MatchString(msg): // rm meets its faults in the disk's order.
		return "failed"
	case fileFailure.MatchString(msg) && fileCause.MatchString(msg):
		return strings.ToLower(fileCause.FindString(msg))
	}
	return msg
}

// canFailHalfway reports a task whose failure may leave some of its work. A real target changes many files with one
// program, and the simulation one at a time, so they may meet another fault first and get unequally far.
// A hard link to another's file leaves its draft behind, as with Ansible, if it fails to replace one in a sticky directory.
func (t twinTask) canFailHalfway() bool {
	source, _ := t.args["src"].(string)
	return t.action == "unarchive" || t.action == "file" && (t.args["state"] == "directory" || t.args["state"] == "hard") ||
		t.action == "copy" && (t.args["remote_src"] == true || strings.Contains(source, "/tree"))
}

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }

// comparable returns the values that both twins must have.
func (r twinResult) comparable(task twinTask) map[string]string {
	values := flatten(r)
	// The size of a directory is up to the file system.
	for name, value := range values {
		if strings.HasSuffix(name, ".isdir") && value == "true" || name == "Data.state" && (value == "directory" || value == "link") {
			delete(values, name[:strings.LastIndex(name, ".")]+".size")
		}
	}
	for name, value := range values {
		values[name] = masked.ReplaceAllString(chatter.ReplaceAllString(value, ""), "…")
		// These have the words of the find program.
		if task.action == "find" && (strings.HasPrefix(name, "Data.skipped_paths.") || strings.HasPrefix(name, "Warnings.")) {
			values[name] = "…"
		}
		if uncompared.MatchString(task.action + " " + name) {
			delete(values, name)
		}
		for prefix, members := range partlyCompared {
			if member, isMember := strings.CutPrefix(name, prefix); isMember && !members.MatchString(member) {
				delete(values, name)
			}
		}
	}
	if r.Status == result.Failed {
		values["Data.msg"] = comparableFailure(task, values["Data.msg"])
		if values["Data.msg"] == "failed" {
			delete(values, "Data.rc")
		}
	} else if task.args["upgrade"] != nil { // The message is apt's output.
		delete(values, "Data.msg")
	}
	// systemd reads the drop-ins of a masked unit, to no effect.
	if values["Data.status.LoadState"] == "masked" {
		delete(values, "Data.status.User")
		delete(values, "Data.status.NeedDaemonReload")
		delete(values, "Data.status.UnitFileState")
	}
	// systemd remembers this from whenever it was first asked.
	if values["Data.status.NeedDaemonReload"] == "yes" {
		delete(values, "Data.status.UnitFileState")
	}
	return values
}

// crontabHeader matches the comment that Debian's crontab puts in the spool, which has the time.
var crontabHeader = regexp.MustCompile(`^# DO NOT EDIT THIS FILE.*\n.*\n.*\n`)

// ownUnit matches what the tasks can make in /etc/systemd/system. The container has many more units than the simulation.
var ownUnit = anyOf(`/(twin|tiny)-`, `/cron\.service`)

// comparableFile returns the name and the content that both twins must have, if any.
func comparableFile(f twinFile) (name, content string, compared bool) {
	content = f.content
	switch {
	case strings.HasPrefix(f.path, "/etc/systemd/system/") && !ownUnit.MatchString(f.path):
		return "", "", false
	case strings.HasPrefix(f.path, "/var/spool/cron/"):
		content = crontabHeader.ReplaceAllString(content, "")
	case f.path == "/etc/shadow":
		content = passwordDay.ReplaceAllString(content, "$1:…:$2")
	case strings.Contains(content, "PRIVATE KEY"), strings.Contains(content, "private key"): // A simulated one is no key.
		content = "…"
	}
	return randomName.ReplaceAllString(f.path, "…"), masked.ReplaceAllString(content, "…"), true
}
