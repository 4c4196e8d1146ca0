package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHostListsNameEveryHost(t *testing.T) {
	for hosts, want := range map[string]string{
		"web10 web9 web2":                         "web2, web9, web10",
		"web10 web9 web8 web12 db":                "db, web[8-10, 12]",
		"web098 web099 web100 web101":             "web[098-101]",
		"web1 web02 web3 web04 web2":              "web[1-3, 02, 04]",
		"web1.dc1 web2.dc1 web3.dc1 web1.dc2":     "web[1-3].dc1, web1.dc2",
		"10.0.0.1 10.0.0.2 10.0.0.3 10.0.1.4":     "10.0.0.[1-3], 10.0.1.4",
		"n99999999999999999999 ant bee cat \x1b1": `\u001b1, ant, bee, cat, n99999999999999999999`,
	} {
		assert.Equal(t, want, hostList(sortedHosts(strings.Fields(hosts))))
	}
}
