package conceal_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/internal/safety/conceal"
)

// careless stands for a program's own type, whose secrets no tag marks.
type careless struct{ Token string }

type login struct {
	User     string
	Password string `secret:"true"`
	Key      []byte `secret:"true"`
	Via      any
	Others   []any
	Ask      func() string
	Next     *login
	private  string
}

func (l login) Format(f fmt.State, verb rune) { conceal.Format(f, verb, l) }
func (l login) LogValue() slog.Value          { return conceal.LogValue(l) }

// named formats itself carefully, but tells a log nothing.
type named struct {
	Password string `secret:"true"`
}

func (named) String() string                  { return "a name" }
func (n named) Format(f fmt.State, verb rune) { conceal.Format(f, verb, n) }

func TestNoVerbAndNoLogShowsASecret(t *testing.T) {
	const hidden = "hidden"
	l := login{
		User: "me", Password: hidden, Key: []byte(hidden), private: hidden,
		Via: careless{hidden}, Others: []any{&careless{hidden}}, Ask: func() string { return hidden },
		Next: &login{Password: hidden, Via: named{hidden}},
	}
	var shown []string
	for verb := range strings.FieldsSeq("%v %+v %#v %s %q %x %d") {
		shown = append(shown, fmt.Sprintf(verb, l), fmt.Sprintf(verb, []*login{&l}))
	}
	var text, json strings.Builder
	slog.New(slog.NewTextHandler(&text, nil)).Info("", "login", l)
	slog.New(slog.NewJSONHandler(&json, nil)).Info("", "login", &l)
	for _, s := range append(shown, text.String(), json.String()) {
		assert.NotContains(t, s, hidden)
		assert.Equal(t, 3, strings.Count(s, conceal.Mask)-strings.Count(s, "named{"), s)
		assert.Contains(t, s, "conceal_test.careless")
	}
}

func TestOnlyFieldsThatAreSetAreShown(t *testing.T) {
	assert.Equal(t, "{User:me}", fmt.Sprint(login{User: "me"}))
	assert.Equal(t, `conceal_test.login{User:"me", Password:"********"}`, fmt.Sprintf("%#v", login{User: "me", Password: "x"}))
}

func TestAStringMethodIsUsedExceptForGoSyntax(t *testing.T) {
	assert.Equal(t, `a name "a name"   a name conceal_test.named{Password:"********"}`, fmt.Sprintf("%v %[1]q %8[1]s %#[1]v", named{"x"}))
}
