package ssh

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
)

func TestLoginsShareADecryptedKeyForAWhile(t *testing.T) {
	t.Parallel()
	_, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("right"))
	require.NoError(t, err)
	locked := pem.EncodeToMemory(block)

	synctest.Test(t, func(t *testing.T) {
		parse := func() ssh.Signer {
			key, err := parseKey(locked, "right")
			require.NoError(t, err)
			return key
		}
		first := parse()
		assert.Same(t, first, parse())
		_, err := parseKey(locked, "wrong")
		require.ErrorIs(t, err, x509.IncorrectPasswordError)

		time.Sleep(unlockedFor + time.Second)
		assert.NotSame(t, first, parse())
	})
}
