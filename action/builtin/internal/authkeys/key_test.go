package authkeys

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// A user writes the file, and a suffix that could repeat would cost the controller time by its square.
func TestAKindHasOneCertificateSuffixAtMost(t *testing.T) {
	assert.True(t, isKind("ssh-rsa-cert-v01@openssh.com"))
	assert.True(t, isKind("sk-ssh-ed25519-cert-v01@openssh.com"))
	assert.False(t, isKind("ssh-rsa-cert-v01-cert-v01@openssh.com"))
}
