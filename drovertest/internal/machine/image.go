package machine

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/drovertest/internal/memfs"
)

//go:embed image
var imageFiles embed.FS

// images has each family's packages, in the order in which they are unpacked.
var images = sync.OnceValue(func() map[Family][]Package {
	return map[Family][]Package{
		Debian: readImage("common.txt", "debian.txt"),
		RedHat: readImage("common.txt", "redhat.txt"),
	}
})

// readImage reads the format that image/common.txt describes. What comes before the first package belongs to none.
func readImage(names ...string) []Package {
	packages := []Package{{}}
	for _, name := range names {
		text, _ := imageFiles.ReadFile("image/" + name) // It is embedded.
		for _, entry := range strings.Split(string(text), "\n-- ")[1:] {
			header, content, hasContent := strings.Cut(entry, "\n")
			words := strings.Fields(header)
			if words[0] == "package" {
				packages = append(packages, Package{Name: words[1], Version: words[2], Section: words[3], Essential: len(words) > 4})
				continue
			}
			if hasContent && content != "" {
				content = strings.TrimSuffix(content, "\n") + "\n"
			}
			last := &packages[len(packages)-1]
			last.Files = append(last.Files, imageEntries(words, content)...)
		}
	}
	return packages
}

// imageEntries returns the files that one header names.
func imageEntries(words []string, content string) (files []File) {
	shared := File{Content: content}
	var paths []string
	for i, word := range words {
		switch {
		case i > 0 && words[i-1] == "->":
			shared.Link = word
		case word[0] == '/':
			paths = append(paths, word)
		case strings.Contains(word, ":"):
			shared.Owner, shared.Group, _ = strings.Cut(word, ":")
		case word != "->":
			shared.Mode, _ = remote.Mode(word).Apply(0, 0) // The tests of the image see a bad one.
		}
	}
	for _, name := range paths {
		file := shared
		file.Path = name
		if strings.HasSuffix(name, "/") {
			file.Mode |= fs.ModeDir
		}
		files = append(files, file)
	}
	return files
}

// imageTrees has the files of each family's image, from which a machine copies them.
var imageTrees = map[Family]func() (*memfs.FS, error){
	Debian: sync.OnceValues(func() (*memfs.FS, error) { return unpackImage(Debian) }),
	RedHat: sync.OnceValues(func() (*memfs.FS, error) { return unpackImage(RedHat) }),
}

func unpackImage(family Family) (*memfs.FS, error) {
	tree := memfs.New()
	t := turn{root: tree.AsRoot()}
	for _, p := range append(slices.Clip(images()[family]), Package{Files: kernelFiles()}) {
		for _, file := range p.Files {
			if err := t.place(file); err != nil {
				return nil, fmt.Errorf("%s: %w", file.Path, err)
			}
		}
	}
	return tree, nil
}

// installImage fills an empty machine.
func (t *turn) installImage() (err error) {
	const week = 7 * 24 * time.Hour
	if t.image, err = imageTrees[t.family](); err != nil {
		return err
	}
	t.Files.Restore("/", t.image)
	t.packages = packageState{base: images()[t.family][1:], installed: map[string]*installation{}, listsUpdated: time.Now().Add(-week)}
	for _, p := range t.packages.base {
		t.packages.installed[p.Name] = &installation{Package: p}
	}
	return t.personalize()
}

// personalize writes the files that differ between machines. They follow from the name.
func (t *turn) personalize() error {
	seed := sha256.Sum256([]byte(t.Name))
	hostKey, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(seed[:]).Public())
	if err != nil {
		return err
	}
	short, _, _ := strings.Cut(t.Name, ".")
	names := t.Name
	if short != t.Name {
		names += " " + short
	}
	for name, text := range map[string]string{
		hostnameFile:      short + "\n",
		"/etc/hosts":      "127.0.0.1\tlocalhost\n127.0.1.1\t" + names + "\n::1\tlocalhost ip6-localhost ip6-loopback\n",
		"/etc/machine-id": fmt.Sprintf("%x\n", seed[:16]),
		hostKeyFile:       string(ssh.MarshalAuthorizedKey(hostKey)),
	} {
		err = cmp.Or(err, t.root.WriteFile(name, text, remote.Attrs{}))
	}
	return err
}

const hostKeyFile = "/etc/ssh/ssh_host_ed25519_key.pub"

// Address returns the machine's IPv4 address, in 10.0.0.0/8. It follows from the name.
func (m *Machine) Address() string {
	seed := sha256.Sum256([]byte(m.Name))
	// The last number leaves room for the network, its gateway and its broadcast.
	return "10." + strconv.Itoa(int(seed[0])) + "." + strconv.Itoa(int(seed[1])) + "." + strconv.Itoa(2+int(seed[2])%252)
}
