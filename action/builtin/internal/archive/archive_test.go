package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action/builtin/internal/archive"
	"github.com/drover/drover/internal/dev/testenv"
)

func list(ctx context.Context, data []byte) (*archive.Archive, []archive.Member, error) {
	a, err := archive.Open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	if err != nil {
		return nil, nil, err
	}
	members, err := a.Members(ctx)
	return a, members, err
}

func describe(members []archive.Member) (lines []string) {
	for _, m := range members {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(m.Mode, " ", m.Name, " ", m.Size, " ", m.Link)))
	}
	return lines
}

// tarOf gives each regular file its own name as content.
func tarOf(t *testing.T, headers ...tar.Header) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, h := range headers {
		if h.Typeflag == tar.TypeReg {
			h.Size = int64(len(h.Name))
		}
		require.NoError(t, w.WriteHeader(&h))
		_, err := io.WriteString(w, h.Name[:h.Size])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return data.Bytes()
}

// zipOf gives each file its own name as content.
func zipOf(t *testing.T, headers ...zip.FileHeader) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, h := range headers {
		content, err := w.CreateHeader(&h)
		require.NoError(t, err)
		if !strings.HasSuffix(h.Name, "/") {
			_, err = io.WriteString(content, h.Name)
			require.NoError(t, err)
		}
	}
	require.NoError(t, w.Close())
	return data.Bytes()
}

func gzipped(t *testing.T, plain []byte) []byte {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, err := w.Write(plain)
	require.NoError(t, errors.Join(err, w.Close()))
	return data.Bytes()
}

func file(name string) tar.Header { return tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644} }

func TestATarsMembersAreListedAndReadInAnyOrder(t *testing.T) {
	plain := tarOf(t,
		file("BZh, like a compressed file"),
		tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "as git archive writes"}},
		tar.Header{Typeflag: tar.TypeDir, Name: "d/", Mode: 0o2750},
		file("../up"),
		tar.Header{Typeflag: tar.TypeSymlink, Name: "soft", Linkname: "/etc", Mode: 0o777},
		tar.Header{Typeflag: tar.TypeLink, Name: "hard", Linkname: "../up", Mode: 0o644},
		tar.Header{Typeflag: tar.TypeFifo, Name: "pipe", Mode: 0o600},
	)
	padded := append(gzipped(t, plain), make([]byte, 512)...)
	for _, data := range [][]byte{plain, gzipped(t, plain), padded} {
		a, members, err := list(t.Context(), data)
		require.NoError(t, err)
		require.Equal(t, []string{
			"-rw-r--r-- BZh, like a compressed file 27", "dgrwxr-x--- d/ 0", "-rw-r--r-- ../up 5",
			"Lrwxrwxrwx soft 0 /etc", "-rw-r--r-- hard 0 ../up", "?rw------- pipe 0",
		}, describe(members))
		for _, i := range []int{2, 0, 0, 2} {
			content, err := a.Content(&members[i])
			require.NoError(t, err)
			text, err := io.ReadAll(content)
			require.NoError(t, err)
			assert.Equal(t, members[i].Name, string(text))
			assert.Equal(t, fmt.Sprintf("%x", sha1.Sum(text)), members[i].SHA1)
		}
	}
}

func TestAZipsModes(t *testing.T) {
	unix := func(name string, mode fs.FileMode) zip.FileHeader {
		h := zip.FileHeader{Name: name, Method: zip.Deflate}
		h.SetMode(mode)
		return h
	}
	_, members, err := list(t.Context(), zipOf(t,
		unix("tool", 0o750), unix("link", fs.ModeSymlink|0o777), zip.FileHeader{Name: "dos/"}, zip.FileHeader{Name: "../dos"}))
	require.NoError(t, err)
	require.Equal(t, []string{"-rwxr-x--- tool 4", "Lrwxrwxrwx link 0 link", "drwxrwxrwx dos/ 0", "-rw-rw-rw- ../dos 6"}, describe(members))
	assert.Equal(t, []bool{false, true}, []bool{members[0].Plain, members[3].Plain})
}

func TestDamageIsAnError(t *testing.T) {
	plain := tarOf(t, file("first"), file("second"))
	compressed := gzipped(t, plain)
	wrongSum := bytes.Clone(compressed)
	wrongSum[len(wrongSum)-8] ^= 1
	zipped := zipOf(t, zip.FileHeader{Name: "first"})
	damaged := map[string][]byte{
		"empty":              nil,
		"a web page":         []byte("<html>Not Found</html>"),
		"cut in a member":    plain[:514],
		"cut in a header":    plain[:1100],
		"a wrong checksum":   wrongSum,
		"a changed zip":      bytes.Replace(zipped, []byte("firstfirst"), []byte("firstFirst"), 1),
		"a zip with no list": zipped[:len(zipped)-10],
	}
	for size := 1; size < len(compressed); size++ {
		damaged[fmt.Sprint("gzip cut at ", size)] = compressed[:size]
	}
	for what, data := range damaged {
		_, _, err := list(t.Context(), data)
		assert.Error(t, err, what)
		assert.NotErrorIs(t, err, errors.ErrUnsupported, what)
	}
}

func TestASoundArchiveThatCannotBeReadIsUnsupported(t *testing.T) {
	for _, data := range [][]byte{zipOf(t, zip.FileHeader{Name: "encrypted", Flags: 1}), tarOf(t, file(strings.Repeat("n", 9000)))} {
		_, _, err := list(t.Context(), data)
		assert.ErrorIs(t, err, errors.ErrUnsupported)
	}
}

func TestListingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := list(ctx, tarOf(t, file("first")))
	assert.ErrorIs(t, err, context.Canceled)
}

func TestWhatGNUTarWrites(t *testing.T) {
	testenv.Integration(t)
	dir := t.TempDir()
	name := strings.Repeat("long", 40)
	require.NoError(t, os.WriteFile(dir+"/"+name, []byte("sparse"), 0o600))
	require.NoError(t, os.Truncate(dir+"/"+name, 1<<20))
	for option, format := range map[string]archive.Format{
		"--format=pax": archive.Tar, "--gzip": archive.Gzip, "--bzip2": archive.Bzip2, "--xz": archive.XZ, "--zstd": archive.Zstd,
	} {
		data, err := exec.Command("tar", "-cS", option, "-f", "-", "-C", dir, name).Output()
		require.NoError(t, err)
		require.Equal(t, format, archive.Sniff(bytes.NewReader(data)))
		if format != archive.XZ && format != archive.Zstd {
			_, members, err := list(t.Context(), data)
			require.NoError(t, err, option)
			assert.Equal(t, []string{"-rw------- " + name + " 1048576"}, describe(members), option)
		}
	}
}
