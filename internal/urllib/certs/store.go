package certs

import (
	"bytes"
	"context"
	"encoding/pem"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// A Store returns the authorities to trust, in PEM. Unless all is set, it may leave out those that are costly to read.
type Store func(ctx context.Context, all bool) ([]byte, error)

// blocksOf yields the blocks of what a [Store] returns.
func blocksOf(data []byte) iter.Seq[*pem.Block] {
	// A file may start with a byte order mark, or follow one that does not end its last line.
	data = bytes.ReplaceAll(data, []byte("-----BEGIN "), []byte("\n-----BEGIN "))
	return func(yield func(*pem.Block) bool) {
		block, rest := pem.Decode(data)
		for block != nil && yield(block) {
			block, rest = pem.Decode(rest)
		}
	}
}

// Blocks returns those of one type in what a [Store] returns, as a file for another program.
func Blocks(data []byte, kind string) (file []byte) {
	for block := range blocksOf(data) {
		if block.Type == kind {
			file = append(file, pem.EncodeToMemory(block)...)
		}
	}
	return file
}

// Places are where Ansible finds the authorities on a host.
type Places struct {
	// Bundles are files, of which the first that can be read counts.
	Bundles []string
	// Folders hold more.
	Folders []Folder
}

// A Folder holds authorities in the files whose names match one of Patterns, which are those of a shell.
type Folder struct {
	Path     string
	Patterns []string
}

// PlacesFor returns the places of a host that has these values of SSL_CERT_FILE and SSL_CERT_DIR.
// Each replaces only its own default, as in OpenSSL.
func PlacesFor(certFile, certDir string) Places {
	places := Places{Bundles: []string{
		"/etc/ssl/certs/ca-certificates.crt",                // Debian, Alpine, Arch, Gentoo
		"/etc/pki/tls/certs/ca-bundle.crt",                  // RHEL, older Fedora
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // newer Fedora
		"/etc/ssl/ca-bundle.pem",                            // SUSE
		"/etc/ssl/cert.pem",                                 // macOS, OpenBSD
		"/usr/local/etc/ssl/cert.pem",                       // FreeBSD
	}}
	if certFile != "" {
		places.Bundles = []string{certFile}
	}
	if certDir == "" {
		certDir = "/etc/ssl/certs:/etc/pki/tls/certs:/etc/openssl/certs"
	}
	// OpenSSL sees only the names that "openssl rehash" gives.
	hashed := []string{strings.Repeat("[0-9a-f]", 8) + ".[0-9]"}
	for path := range strings.SplitSeq(certDir, ":") {
		if path != "" {
			places.Folders = append(places.Folders, Folder{path, hashed})
		}
	}
	// Ansible adds these.
	for _, path := range []string{"/etc/pki/ca-trust/extracted/pem", "/etc/pki/tls/certs", "/usr/share/ca-certificates/cacert.org", "/etc/ansible"} {
		places.Folders = append(places.Folders, Folder{path, []string{"*.pem", "*.crt", "*.cer"}})
	}
	return places
}

// Local is the [Store] of the controller. Like Python, it passes over what it cannot read.
func Local(_ context.Context, all bool) (found []byte, err error) {
	places := PlacesFor(os.Getenv("SSL_CERT_FILE"), os.Getenv("SSL_CERT_DIR"))
	add := func(name string) bool {
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			return false
		}
		data, err := os.ReadFile(name)
		found = append(found, data...)
		return err == nil
	}
	for _, name := range places.Bundles {
		if add(name) {
			break
		}
	}
	if !all {
		return found, nil
	}
	for _, folder := range places.Folders {
		entries, _ := os.ReadDir(folder.Path)
		for _, entry := range entries {
			for _, pattern := range folder.Patterns {
				if matches, _ := filepath.Match(pattern, entry.Name()); matches {
					add(filepath.Join(folder.Path, entry.Name()))
				}
			}
		}
	}
	return found, nil
}
