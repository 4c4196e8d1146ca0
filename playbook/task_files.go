package playbook

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/controller/files"
)

// findTasks returns the file that an import, or a run-time include, names.
func (p *place) findTasks(name string, imported bool) (string, error) {
	name = strings.TrimSpace(name)
	if name == "" {
		return "", errors.New("No file specified")
	}
	key := taskSearch{
		name: name, dir: p.dir, written: p.written, files: strings.Join(p.files, "\x00"),
		imported: imported, ofHandlers: p.handlers || p.byHandler,
	}
	if p.role != nil {
		key.role = p.role.root
	}
	return remembered(&p.expansion.taskFiles, key, func() (string, error) { return p.firstFile(name, p.taskDirs(imported)...) })
}

// taskSearch is a name with all that taskDirs depends on.
type taskSearch struct {
	name, dir, role, written, files string
	imported, ofHandlers            bool
}

// taskDirs lists where task files are looked for. The order is Ansible's, and
// decides between files of one name. The end of the list is more lenient.
func (p *place) taskDirs(imported bool) []string {
	var beside []string
	for _, file := range slices.Backward(p.files) {
		beside = append(beside, path.Dir(file))
	}
	if p.role == nil {
		return slices.Concat([]string{p.namedDir(p.dir), p.dir}, beside, []string{path.Join(p.dir, "tasks")})
	}
	kind := "tasks"
	if p.handlers || p.byHandler {
		kind = "handlers"
	}
	own := path.Join(p.role.root, kind)
	inRole := []string{own, path.Join(p.role.root, "tasks"), p.role.root}
	inPlaybook := []string{path.Join(p.dir, kind), p.dir}
	if imported && p.written != "" {
		return slices.Concat([]string{path.Join(p.namedDir(own), kind), p.namedDir(own)}, inPlaybook, beside, inRole)
	}
	return slices.Concat(inRole, inPlaybook, beside)
}

// namedDir returns the folder in the name that led to this file, taken from base.
// That is the file's own folder only if the name was relative to base.
func (p *place) namedDir(base string) string {
	if files.IsAbs(p.written) {
		return path.Dir(p.written)
	}
	return path.Join(base, path.Dir(p.written))
}

// namedTasks loads the tasks of a file that was imported or included as name.
func (p *place) namedTasks(ctx context.Context, name, file string) ([]executor.Task, error) {
	inner := *p
	inner.written = strings.TrimSpace(name)
	return inner.taskFile(ctx, file)
}

// taskFile loads the tasks of a file.
func (p *place) taskFile(ctx context.Context, file string) ([]executor.Task, error) {
	node, err := p.parseOnce(p.expansion, file)
	if err != nil {
		return nil, err
	}
	return p.reading(file).tasks(ctx, node)
}
