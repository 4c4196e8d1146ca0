package report

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/result"
)

// wording is how a verdict is printed.
type wording struct {
	mark    string
	hue     hue
	heading string // before the hosts
	summary string // after a number of tasks
}

var wordings = [...]wording{
	unreached:      {"!", bright, "UNREACHABLE:", "could not reach a host"},
	failing:        {"!", bright, "FAILED on", "failed"},
	cancelled:      {"!", bright, "CANCELLED on", "cancelled"},
	failingIgnored: {"!", red, "failed, which is ignored, on", "failed, which is ignored"},
	failingRescued: {"!", red, "failed, and was rescued, on", "failed and rescued"},
	doneAlready:    {"*", purple, "DONE ALREADY, for real, on", "DONE ALREADY, for real"},
	wouldAsk:       {">", bold, "would ask for approval for", "would ask for approval"},
	wouldChange:    {"~", yellow, "would change", "would make changes"},
	wouldRun:       {"$", cyan, "would run, with unknown effect, on", "would run commands, with unknown effect"},
	unpredictable:  {"?", cyan, "cannot be predicted on", "cannot be predicted"},
	mayChange:      {"?", cyan, "may change", "may make changes"},
	mayStart:       {"?", cyan, "may run, with unknown effect, on", "may run commands"},
	mayRun:         {"?", cyan, "skipped now, but may run on", "skipped now, but may run"},
	mayDiffer:      {"?", cyan, "no change now, but may differ on", "unchanged now, but may differ"},
	mayHandle:      {"?", cyan, "not predicted, but may run on", "not predicted, but may run as a handler"},
	observed:       {" ", faint, "Ran for real, and reported no change:", "ran for real, with no change"},
	conditionFalse: {" ", faint, "Would not run (a false condition, or nothing to do):", "would not run"},
}

// tally counts the tasks and the hosts that have a verdict.
type tally struct {
	tasks int
	last  *planTask
	hosts map[string]bool
}

// planPrinter prints one run.
type planPrinter struct {
	*planWriter
	tallies [len(wordings)]tally
	general bool // it has printed ownNameShown
}

func (r *planRun) print(w *planWriter, recap *result.Recap) error {
	p := &planPrinter{planWriter: w}
	headline, h := r.headline(recap)
	p.wrap(h, "", "", headline)
	for _, play := range r.plays {
		p.play(play)
	}
	p.warnings(r.warnings.groups())
	p.summary(len(recap.Hosts))
	// A long plan is read from its end, so what is wrong with it is said there again.
	if h == bright {
		p.gap()
		p.wrap(h, "", "", headline)
	}
	p.lost("failed: ", recap.Failed)
	p.lost("unreachable: ", recap.Unreachable)
	p.lost("stopped short: ", recap.Unfinished)
	return w.out.Flush()
}

func (r *planRun) headline(recap *result.Recap) (string, hue) {
	lost := len(recap.Failed) + len(recap.Unreachable) + len(recap.Unfinished)
	switch {
	case len(r.plays) > 0 && !r.checked, slices.ContainsFunc(r.plays, func(p *planPlay) bool { return p.real }):
		return "NOT A PLAN: a play ran for real, and not in check mode.", bright
	case recap.Aborted != "":
		return "INCOMPLETE PLAN: an error ended the dry run early.", bright
	case lost > 0:
		return "INCOMPLETE PLAN: the dry run did not get to the end on " + plural(lost, "host") + ".", bright
	case r.has(unreached, failing, cancelled, failingRescued):
		return "INCOMPLETE PLAN: the dry run went on after a failure, and may have passed over tasks.", bright
	case slices.ContainsFunc(r.plays[:max(len(r.plays)-1, 0)], func(p *planPlay) bool { return p.regroups }):
		return "INCOMPLETE PLAN: the hosts of a group could not be predicted, so later plays may have others.", bright
	case r.replayed:
		return "INCOMPLETE PLAN: some results are from an earlier run's journal, which has no diffs or loop items.", bright
	case r.has(doneAlready):
		return "PLAN, of which a part is DONE ALREADY: tasks that are exempt from check mode have made changes.", bright
	}
	return "PLAN: what a real run would do.", bold
}

// has reports whether any finding has one of the verdicts.
func (r *planRun) has(verdicts ...verdict) bool {
	for _, play := range r.plays {
		for _, task := range play.order.tasks {
			for f := range task.hosts {
				if slices.Contains(verdicts, f.verdict) {
					return true
				}
			}
		}
	}
	return false
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (p *planPrinter) play(play *planPlay) {
	all := sortedHosts(play.hosts)
	hosts := "no hosts"
	if len(all) > 0 {
		hosts = countedHosts(all)
	}
	p.gap()
	p.wrap(bold, "PLAY ", "     ", "["+line(strings.TrimSpace(play.name))+"] on "+hosts)
	var brief []group
	shown := false
	for _, task := range append(play.order.sorted(), play.notices.unpredicted()...) {
		var full []group
		for _, g := range task.groups() {
			p.count(task, g)
			if g.verdict >= observed {
				g.name = task.briefTitle(g.name)
				brief = append(brief, g)
			} else {
				full = append(full, g)
			}
		}
		p.task(task, full, all)
		shown = shown || len(full) > 0
	}
	if !shown && len(all) > 0 {
		p.gap()
		p.line(green, "  No changes.")
	}
	p.briefly(observed, brief, all)
	p.briefly(conditionFalse, brief, all)
}

func (p *planPrinter) count(task *planTask, g group) {
	t := &p.tallies[g.verdict]
	if t.hosts == nil {
		t.hosts = map[string]bool{}
	}
	if t.last != task {
		t.tasks++
	}
	t.last = task
	for _, host := range g.hosts {
		t.hosts[host] = true
	}
	p.general = p.general || g.general
}

func (p *planPrinter) task(task *planTask, groups []group, all []string) {
	var last group // its hosts are those of the last heading
	for len(groups) > 0 {
		g := groups[0]
		if last.hosts == nil || g.name != last.name {
			p.gap()
			p.wrap(bold, "  ", "    ", task.title(g.name))
		}
		if !g.sharesHeading(last) {
			p.heading(g, all)
		} else if strings.Contains(last.body, "\n"+string(diffLine)) {
			p.gap() // The next item would pass for more of the diff.
		}
		p.body(bodyIndent, g.body)
		copies := g.nearCopies(groups[1:])
		groups = groups[1+len(copies):]
		last = g
		if len(copies) > 0 {
			p.nearCopies(g, copies, all)
			last.hosts = []string{}
		}
	}
}

func (p *planPrinter) heading(g group, all []string) {
	words := wordings[g.verdict]
	p.wrap(words.hue, "  "+words.mark+" ", "    ", words.heading+" "+hostsAmong(g.hosts, all))
	if g.dependsOn != "" {
		p.wrap(cyan, bodyIndent, bodyIndent+"  ", g.dependsOn)
	}
}

// nearCopies prints, under one heading, the lines that each has in place of model's.
func (p *planPrinter) nearCopies(model group, copies []nearCopy, all []string) {
	var hosts []string
	for _, c := range copies {
		hosts = append(hosts, c.hosts...)
	}
	model.hosts = sortedHosts(hosts)
	p.heading(model, all)
	p.line(faint, bodyIndent+"as above, but each with its own lines:")
	for _, c := range copies {
		p.body(bodyIndent+hostList(c.hosts)+": ", c.lines)
	}
}

func (t *planTask) title(name string) string {
	if t.handler {
		name = "Handler: " + name
	}
	if action := line(t.action); !strings.HasSuffix(name, action) {
		name += " (" + action + ")"
	}
	return name
}

// briefTitle tells where a task is if it has no name of its own.
func (t *planTask) briefTitle(name string) string {
	if t.position != "" && strings.HasSuffix(name, line(t.action)) {
		return name + " (" + line(path.Base(t.position)) + ")"
	}
	return name
}

// briefly lists the groups that have a verdict, with a line for each.
func (p *planPrinter) briefly(v verdict, groups []group, all []string) {
	first := true
	for _, g := range groups {
		if g.verdict != v {
			continue
		}
		if first {
			p.gap()
			p.wrap(plain, "  ", "  ", wordings[v].heading)
		}
		first = false
		if !slices.Equal(g.hosts, all) {
			g.name += ", on " + hostsAmong(g.hosts, all)
		}
		p.wrap(faint, "    ", bodyIndent, g.name)
	}
}

func (p *planPrinter) warnings(groups []group) {
	for _, g := range groups {
		p.general = p.general || g.general
		heading := "WARNING"
		if hosts := slices.DeleteFunc(g.hosts, func(host string) bool { return host == "" }); len(hosts) > 0 {
			heading += " on " + countedHosts(hosts)
		}
		p.gap()
		p.wrap(purple, "", "    ", heading)
		p.body(bodyIndent, g.body)
	}
}

func (p *planPrinter) summary(hosts int) {
	p.gap()
	if p.general {
		p.line(faint, ownNameShown+" stands for each host's own name.")
		p.gap()
	}
	p.line(bold, "SUMMARY for "+plural(hosts, "host"))
	quiet := true
	for v, t := range p.tallies {
		if t.tasks == 0 {
			continue
		}
		quiet = quiet && verdict(v) >= observed
		words := wordings[v]
		p.wrap(words.hue, "  "+words.mark+" ", "    ", fmt.Sprintf("%s on %s: %s", plural(t.tasks, "task"), plural(len(t.hosts), "host"), words.summary))
	}
	if quiet {
		p.line(green, "    No changes.")
	}
}

func (p *planPrinter) lost(how string, hosts []string) {
	if len(hosts) > 0 {
		p.wrap(bright, "  ", "    ", how+countedHosts(sortedHosts(hosts)))
	}
}
