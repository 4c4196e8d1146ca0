package catalog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Core is an installation of ansible-core on the controller.
type Core struct {
	// Dir is the folder of the Python package "ansible".
	Dir     string
	Version string
	// Python is the interpreter of its programs, if that is known.
	Python string
	// sites are the folders that may hold the collections installed with it.
	sites []string
}

// Minor returns the second number of the version, as 20 for 2.20.3.
func (c *Core) Minor() int {
	parts := strings.Split(c.Version+".", ".")
	n, _ := strconv.Atoi(parts[1])
	return n
}

// newestMinor is the newest release of ansible-core 2 whose modules have been checked.
// What modules expect of the controller changes between releases, and unannounced.
const newestMinor = 22

// Warning returns what a user must know before trusting c's modules, or "".
func (c *Core) Warning() string {
	first, _, _ := strings.Cut(c.Version, ".")
	major, _ := strconv.Atoi(first)
	if major < 2 || major == 2 && c.Minor() <= newestMinor {
		return ""
	}
	return fmt.Sprintf("ansible-core %s is newer than 2.%d, the newest that drover has been checked with: "+
		"its modules may misbehave, or show values that they mark no_log", c.Version, newestMinor)
}

// ErrNoCore is wrapped by the error for an ansible-core that cannot be found.
var ErrNoCore = errors.New("ansible-core was not found on the controller")

var programs = []string{"ansible-playbook", "ansible"}

// findCore finds the installation that named gives the prefix, a program or the
// package folder of, or else the first on PATH. It runs nothing.
func findCore(named string) (*Core, error) {
	if named != "" {
		if core := coreAt(named); core != nil {
			return core, nil
		}
		return nil, fmt.Errorf("%w: %s is not its prefix, one of its programs or its package folder", ErrNoCore, named)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		for _, program := range programs {
			if core := coreOfProgram(filepath.Join(dir, program)); core != nil {
				return core, nil
			}
		}
	}
	return nil, fmt.Errorf("%w: install it there (as with 'pipx install ansible-core') so that ansible-playbook is on PATH, or name its folder in drover's settings", ErrNoCore)
}

func coreAt(named string) *Core {
	named, _ = filepath.Abs(named)
	for _, program := range []string{named, filepath.Join(named, "bin", programs[0]), filepath.Join(named, programs[0])} {
		if core := coreOfProgram(program); core != nil {
			return core
		}
	}
	if core := readCore(named); core != nil {
		core.sites = []string{filepath.Dir(named)}
		return core
	}
	return coreIn(append([]string{named}, sitesOf(named, "")...))
}

func coreOfProgram(program string) *Core {
	program, err := filepath.EvalSymlinks(program)
	if info, statErr := os.Stat(program); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return nil
	}
	python := interpreterOf(program)
	sites := sitesOf(prefixOf(program), python)
	if python != "" {
		sites = append(sites, sitesOf(prefixOf(python), python)...)
	}
	core := coreIn(sites)
	if base, err := filepath.EvalSymlinks(python); core == nil && python != "" && err == nil {
		core = coreIn(sitesOf(prefixOf(base), base)) // A virtual environment may use the packages of the Python that it was made from.
	}
	if core != nil {
		core.Python = python
	}
	return core
}

func prefixOf(program string) string { return filepath.Dir(filepath.Dir(program)) }

// interpreterOf returns the Python that a script's first line names.
func interpreterOf(script string) string {
	f, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer f.Close()
	line, _ := bufio.NewReader(io.LimitReader(f, 1024)).ReadString('\n')
	for _, word := range Shebang([]byte(line)) {
		if strings.HasPrefix(filepath.Base(word), "python") {
			found, _ := exec.LookPath(word)
			return found
		}
	}
	return ""
}

// sitesOf lists where Python packages are under prefix, those of python first.
func sitesOf(prefix, python string) []string {
	var sites []string
	real, _ := filepath.EvalSymlinks(python)
	for _, lib := range []string{"lib", "lib64", "local/lib", "libexec/lib"} {
		lib = filepath.Join(prefix, lib)
		entries, _ := os.ReadDir(lib)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), "python3") {
				continue
			}
			at := len(sites)
			if entry.Name() == filepath.Base(real) {
				at = 0
			}
			dir := filepath.Join(lib, entry.Name())
			sites = slices.Insert(sites, at, filepath.Join(dir, "site-packages"), filepath.Join(dir, "dist-packages"))
		}
	}
	return append(sites, filepath.Join(prefix, "lib")) // a checkout of the source
}

func coreIn(sites []string) *Core {
	for _, site := range sites {
		if core := readCore(filepath.Join(site, "ansible")); core != nil {
			core.sites = append([]string{site}, sites...)
			return core
		}
	}
	return nil
}

var versionLine = regexp.MustCompile(`(?m)^__version__ = ['"]([0-9][\w.+]*)['"]`)

func readCore(dir string) *Core {
	release, _ := os.ReadFile(filepath.Join(dir, "release.py"))
	version := versionLine.FindSubmatch(release)
	if _, err := os.Stat(filepath.Join(dir, "module_utils", "basic.py")); err != nil || version == nil {
		return nil
	}
	return &Core{Dir: filepath.ToSlash(dir), Version: string(version[1])}
}
