package report

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/drover/drover/result"
)

// JUnit writes a run as JUnit XML when it ends: a suite for each play, and a case
// for each task on each host. A failure that was ignored or rescued passes; an
// unreachable host, a cancelled task and an aborted run are errors. A case from a
// journal keeps its name and its verdict, and its output says that it was replayed.
//
// No two cases of a host have the same name, since GitLab would show only one of
// them: the second "Install" is "Install (2)", even in another play.
type JUnit struct {
	// Out takes the document. Nil means standard output.
	Out io.Writer

	suites []*junitSuite
	// uses counts how often each name has been given or asked for.
	uses map[junitKey]int
}

type junitKey struct{ host, name string }

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuite struct {
	Name      string `xml:"name,attr"`
	Timestamp string `xml:"timestamp,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Host    string     `xml:"classname,attr"`
	Time    seconds    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Out     string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",chardata"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

// Handle implements [result.Handler].
func (j *JUnit) Handle(_ context.Context, e result.Event) error {
	switch e := e.(type) {
	case *result.PlayStart:
		j.open(e.Name, e.Time)
	case *result.TaskResult:
		if len(j.suites) == 0 {
			j.open(e.Task.Play, e.Time)
		}
		j.add(caseOf(e))
	case *result.Recap:
		if e.Aborted != "" {
			j.open("run", e.Time)
			j.add(junitCase{Name: "run", Host: "controller", Error: &junitNote{Message: line(e.Aborted)}})
		}
		return j.write()
	}
	return nil
}

func (j *JUnit) open(name string, at time.Time) {
	j.suites = append(j.suites, &junitSuite{Name: line(name), Timestamp: at.UTC().Format("2006-01-02T15:04:05")})
}

func (j *JUnit) add(c junitCase) {
	c.Name = j.unique(c.Host, c.Name)
	suite := j.suites[len(j.suites)-1]
	suite.Cases = append(suite.Cases, c)
	suite.count(c)
}

// unique returns name, with a number if the host has a case of that name.
func (j *JUnit) unique(host, name string) string {
	if j.uses == nil {
		j.uses = map[junitKey]int{}
	}
	asked := junitKey{host, name}
	given := asked
	for j.uses[given] > 0 { // A task's own name may end in a number too.
		j.uses[asked]++
		given.name = fmt.Sprintf("%s (%d)", name, j.uses[asked])
	}
	j.uses[given] = 1
	return given.name
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	n.Time += c.Time
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

func caseOf(e *result.TaskResult) junitCase {
	c := junitCase{Name: line(e.Task.Name), Host: line(e.Host), Time: seconds(e.Duration)}
	note := func() *junitNote {
		return &junitNote{Message: line(cmp.Or(e.Msg, string(e.Status))), Text: encode(e.Data, true)}
	}
	switch {
	case e.Ignored || e.Rescued:
		c.Out = note().Text
	case e.Status == result.Failed:
		c.Failure = note()
	case e.Status == result.Unreachable || e.Status == result.Cancelled:
		c.Error = note()
	case e.Status == result.Skipped:
		c.Skipped = &junitNote{Message: line(e.Msg)}
	}
	if isReplay(e) {
		c.Out = strings.TrimSpace("replayed from the journal\n" + c.Out)
	}
	return c
}

func (j *JUnit) write() error {
	doc := struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}{Suites: j.suites}
	for _, suite := range j.suites {
		for _, c := range suite.Cases {
			doc.count(c)
		}
	}
	j.suites = nil
	j.uses = nil
	text, err := xml.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmp.Or[io.Writer](j.Out, os.Stdout), "%s%s\n", xml.Header, text)
	return err
}
