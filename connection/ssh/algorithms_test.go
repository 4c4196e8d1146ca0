package ssh_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	gossh "golang.org/x/crypto/ssh"
)

func TestTheManualListsTheAlgorithms(t *testing.T) {
	_, section, _ := strings.Cut(read(t, "../../docs/connections.md"), "### Algorithms")
	section, _, _ = strings.Cut(section, "###")
	listed := regexp.MustCompile(`[\w@.-]+`).FindAllString(section, -1)
	for _, all := range []gossh.Algorithms{gossh.SupportedAlgorithms(), gossh.InsecureAlgorithms()} {
		for _, name := range slices.Concat(all.KeyExchanges, all.Ciphers, all.MACs, all.HostKeys, all.PublicKeyAuths) {
			// x/crypto has ML-DSA only under a newer Go than the module asks for.
			if !strings.Contains(name, "-cert-") && !strings.Contains(name, "mldsa") {
				assert.Contains(t, listed, name)
			}
		}
	}
}
