package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parsed(t *testing.T, args string) *command {
	t.Helper()
	c := new(command)
	require.NoError(t, c.parse(strings.Fields(args)))
	return c
}

func TestFlagsMayBeSpelledAsForAnsible(t *testing.T) {
	for short, long := range map[string]string{
		"-vvbf10 a":                    "--verbose --verbose --become --forks=10 a",
		"a -i=x b -i y":                "--inventory x --inventory y a b",
		"--start-at x --inv y a":       "--start-at-task x --inventory y a",
		"--key-file k --ask-vault a":   "--private-key k --ask-vault-password a",
		"--vault-pass f --vault-i g a": "--vault-id @f --vault-id g a",
		"-t x,y -M p:q a":              "--tags x --tags y --module-path p --module-path q a",
	} {
		assert.Equal(t, parsed(t, long), parsed(t, short), short)
	}
	assert.Equal(t, []string{"a=1,2"}, parsed(t, "-e a=1,2 site.yml").extraVars)
	assert.Equal(t, []string{"-v"}, parsed(t, "-- -v").playbooks)
	assert.ErrorContains(t, new(command).parse([]string{"--list", "a"}), "--list")
}

func TestATagThatLooksLikeAFlagOfGoTestIsNotDropped(t *testing.T) {
	if err := new(command).parse([]string{"-test.x", "site.yml"}); err == nil {
		t.Error("-test.x was passed over")
	}
}
