package dpkg

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/dev/testenv"
)

func TestCompare(t *testing.T) {
	ascending := strings.Fields("0.9 1.0~~ 1.0~rc1 1.0 1.0-1 1.0-1+deb12u1 1.0-2 1.0a 1.0+b 1.0.1 1.9 1.10 99999999999999999999999 1:0.1")
	for i, older := range ascending {
		for _, newer := range ascending[i+1:] {
			assert.Negative(t, Compare(older, newer), "%s < %s", older, newer)
			assert.Positive(t, Compare(newer, older), "%s > %s", newer, older)
		}
	}
	assert.Zero(t, Compare("0:1.00-0", "1.0"))
}

func TestCompareAgreesWithDpkg(t *testing.T) {
	testenv.Integration(t)
	version := rapid.StringMatching(`([01]:)?[01][01a.+~]{0,4}(-[01a.+~]{1,3})?`)
	for seed := range 300 {
		a, b := version.Example(2*seed), version.Example(2*seed+1)
		relation := []string{"lt", "eq", "gt"}[Compare(a, b)+1]
		require.NoError(t, exec.Command("dpkg", "--compare-versions", a, relation, b).Run(), "%s %s %s", a, relation, b)
	}
}

const (
	installed = "old\tamd64\tii \t1.0\tmisc\tmta, www (= 1)\nold\ti386\tii \t1.0\tmisc\t\ngone\tall\trc \t1.0\tmisc\t\nhalf\tall\tiF \t1.0\tmisc\t\n"
	policy    = `old:
  Installed: 1.0
  Candidate: 2.0
  Version table:
     3.0 100
        100 http://mirror.test stable-backports/main amd64 Packages
     2.0 500
        500 http://mirror.test stable/main amd64 Packages
 *** 1.0 500
        500 http://mirror.test old/main amd64 Packages
        100 /var/lib/dpkg/status
mta:
  Installed: (none)
  Candidate: (none)
  Version table:
half:
  Candidate: 1.0
new:
  Candidate: 1.0
new:i386:
  Candidate: 1.0
`
)

func specs(t *testing.T, texts string) (all []Spec) {
	for text := range strings.FieldsSeq(texts) {
		s, err := ParseSpec(text)
		require.NoError(t, err)
		all = append(all, s.Native("amd64"))
	}
	return all
}

func TestToInstall(t *testing.T) {
	sys := System{ParseQuery(installed, "amd64"), ParsePolicies(policy)}
	for _, c := range []struct {
		specs string
		goal  Goal
		want  string
	}{
		{"old old:amd64 old=1.* old>=0.5 mta", Goal{}, ""},
		{"new new:i386 half", Goal{}, "new new:i386 half"},
		{"n* old", Goal{Latest: true}, "new old"},
		{"old=1.0", Goal{Latest: true}, ""},
		{"old>=1.5", Goal{}, "old=2.0"},
		{"old>=2.5", Goal{}, "old=3.0"},
		{"old new", Goal{OnlyUpgrade: true}, "old"},
		{"nothing", Goal{OnlyUpgrade: true}, "No package matching 'nothing' is available"},
		{"old=4", Goal{}, "no available installation candidate for old=4"},
		{"ol.", Goal{}, "No package matching 'ol.' is available"},
		{"old-", Goal{}, "No package matching 'old-' is available"},
		{"mt*", Goal{}, "No package(s) matching 'mt*' available"},
	} {
		got, err := sys.ToInstall(specs(t, c.specs), c.goal)
		if err != nil {
			got = []string{err.Error()}
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.specs)
	}
	assert.True(t, sys.Has(specs(t, "old old:i386=1.0")))
	assert.False(t, sys.Has(specs(t, "old half")))
	assert.Equal(t, "http://mirror.test old/main amd64 Packages", sys.Policies["old"].InstalledFrom)
}

func TestToRemove(t *testing.T) {
	sys := System{Packages: ParseQuery(installed, "amd64")}
	assert.Equal(t, []string{"old", "half"}, sys.ToRemove(specs(t, "*"), false))
	assert.Equal(t, []string{"old:i386", "gone"}, sys.ToRemove(specs(t, "gone old=2.0 old:i386 nothing"), true))
}

func TestBadSpecs(t *testing.T) {
	for _, text := range []string{"=1", "a==1", "a>="} {
		_, err := ParseSpec(text)
		assert.ErrorContains(t, err, text)
	}
}

func TestSummary(t *testing.T) {
	for output, want := range map[string]bool{
		"0 upgraded, 0 newly installed, 0 to remove and 7 not upgraded.\n":                                    false,
		"0 upgraded, 0 newly installed, 1 downgraded, 0 to remove and 0 not upgraded.\n":                      true,
		"0 upgraded, 0 newly installed, 0 to remove and 0 not upgraded.\n1 not fully installed or removed.\n": true,
	} {
		_, changed := Summary("Reading package lists...\n" + output)
		assert.Equal(t, want, changed, output)
	}
}
