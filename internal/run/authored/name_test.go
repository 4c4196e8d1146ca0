package authored_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/internal/run/authored"
)

func TestANameMarksWhatCannotBeEvaluated(t *testing.T) {
	s := scopeOf(t, "app", "web", "n", 2)
	for source, want := range map[string]string{
		"Start {{ app }}":              "Start web",
		"{{ n }}":                      "2",
		"{{ none }}":                   "",
		"{{ omit }}":                   "",
		"{{ app }}: {{ x }}, {{ y }}.": "web: << error 1 - 'x' is undefined >>, << error 2 - 'y' is undefined >>.",
		"Do {% if x %}it{% endif %}":   "Do << error 1 - 'x' is undefined >><< error 2 - template potentially truncated >>",
	} {
		entry := authored.Entry{Name: template(source)}
		assert.Equal(t, want, entry.EvalName(s, authored.NameText(entry.Name)), source)
	}
	entry := authored.Entry{Name: template("Share {{ n / 0 }}")}
	assert.Regexp(t, `^<< error 1 - .*zero.* >>$`, entry.EvalName(s, authored.NameText(entry.Name)))
}

func TestANameThatTheProgramGaveIsText(t *testing.T) {
	s := scopeOf(t, "app", "web")
	loaded := authored.Entry{Name: template("Start {{ app }}")}
	assert.Equal(t, "Stop {{ app }}", loaded.EvalName(s, "Stop {{ app }}"))
	assert.Equal(t, "Start {{ app }}", authored.Of(nil).EvalName(s, "Start {{ app }}"))
}
