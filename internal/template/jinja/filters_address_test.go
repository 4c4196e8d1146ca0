package jinja

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// ansible.utils gives the value in each comment.
func TestAddressesAreRightWhereAnsiblesAreNot(t *testing.T) {
	for src, want := range map[string]string{
		"['198.18.0.64/26', '198.18.0.0/16'] | cidr_merge('span')": "'198.18.0.0/16'", // 198.18.0.0/25
		"'::/126' | next_nth_usable(1)":                            "'::1'",           // 0.0.0.1
		"'0.0.0.2/24' | previous_nth_usable(5)":                    "None",            // an error
		"'x' | network_in_network('y')":                            "False",           // True
		"'10.0.0.0/24' | network_in_network('::10.0.0.5')":         "False",           // True
		"['127.0.0.0/31'] | reduce_on_network('127.0.0.0/32')":     "[]",              // the /31
		"'10.1.2.3' | ipsubnet(0, 17)":                             "'10.1.0.0/17'",   // False
	} {
		assert.Equal(t, want, show(t, Context{}, "{{ "+src+" }}"), src)
	}
}

func TestAddressFiltersHaveTheirOlderNames(t *testing.T) {
	assert.Equal(t, "'10.0.0.3'", show(t, Context{}, "{{ '10.0.0.1' | ipmath(1) | ansible.netcommon.ipmath(1) }}"))
}

func TestTooManyAddressesAreRefusedBeforeTheyAreListed(t *testing.T) {
	for _, network := range []string{"0.0.0.0/0", "2001:db8::/64"} {
		_, err := Context{}.Resolve(tmpl("{{ '" + network + "' | usable_range }}"))
		assert.ErrorContains(t, err, "template limit", network)
	}
}
