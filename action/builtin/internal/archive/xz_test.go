package archive

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVerifyXZ(t *testing.T) {
	if _, err := exec.LookPath("xz"); err != nil {
		t.Skip("this machine has no xz")
	}
	verify := func(file, plain string) error {
		section := func(s string) *io.SectionReader { return io.NewSectionReader(strings.NewReader(s), 0, int64(len(s))) }
		return VerifyXZ(t.Context(), section(file), section(plain))
	}
	text := strings.Repeat("some text ", 1000)
	for _, kind := range []string{"crc32", "crc64", "sha256", "none"} {
		compress := exec.Command("xz", "-0", "--block-size=3001", "--check="+kind)
		compress.Stdin = strings.NewReader(text)
		stream, err := compress.Output()
		require.NoError(t, err)
		file := strings.Repeat(string(stream)+"\x00\x00\x00\x00", 2)
		assert.NoError(t, verify(file, text+text), kind)
		assert.Equal(t, kind == "none", verify(file, "S"+text[1:]+text) == nil, kind)
		assert.Error(t, verify(file, text), kind)
		assert.Error(t, verify(file+"junk", text+text), kind)
		for size := range len(stream) {
			assert.Error(t, verify(file[:size], text), kind)
		}
	}
}
