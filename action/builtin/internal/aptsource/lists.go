package aptsource

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/remote"
)

const (
	aptDir   = "/etc/apt"
	mainList = aptDir + "/sources.list"
	listDir  = aptDir + "/sources.list.d"
	// configVariable names another file of settings, if it is set.
	configVariable = "$APT_CONFIG"
)

var (
	configComment = regexp.MustCompile(`(?m)^\s*(//|#\s).*`)
	// movesLists matches the settings that could make apt look for its sources elsewhere.
	movesLists = regexp.MustCompile(`(?i)\b(sourcelist|sourceparts|rootdir|dir|etc)\s+"|#include`)
)

// readLists returns apt's lists of sources, with their content. One of them is dest, which
// may be absent. It refuses a target whose apt may keep them somewhere else.
func readLists(ctx context.Context, req *action.Request, dest string) ([]remote.File, error) {
	found, err := remote.Observe(ctx, req.Conn,
		remote.Query{Path: aptDir, Follow: true},
		remote.Query{Path: configVariable, Expand: true},
		remote.Query{Path: listDir, Follow: true, Depth: 1},
		remote.Query{Path: aptDir + "/apt.conf.d", Follow: true, Depth: 1})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(found[0].Err, found[2].Err, found[3].Err); err != nil {
		return nil, err
	}
	switch {
	case !found[0].IsDir():
		return nil, errors.New("the target has no " + aptDir + ", and so does not use apt")
	case found[1].Path != configVariable:
		return nil, option.Refuse(actionName, "repo", "APT_CONFIG may move the lists of sources")
	}

	lists := []remote.File{{Path: mainList}}
	for _, f := range found[2].Entries {
		if name := path.Base(f.Path); strings.HasSuffix(name, ".list") && name[0] != '.' {
			lists = append(lists, f)
		}
	}
	if dest != "" && !slices.ContainsFunc(lists, func(f remote.File) bool { return f.Path == dest }) {
		lists = append(lists, remote.File{Path: dest})
	}
	settings := append(found[3].Entries, remote.File{Path: aptDir + "/apt.conf"})

	var read []remote.File
	err = fileplan.ReadEach(ctx, req, slices.Concat(lists, settings), func(i int, f *remote.File) error {
		switch {
		case i >= len(lists):
			return checkSettings(f)
		case f.Exists && (!f.IsDir() || f.Path == dest):
			read = append(read, *f)
			return fileplan.CheckWhole(f)
		case f.Path == dest:
			read = append(read, *f)
		}
		return f.Err
	})
	return read, err
}

// checkSettings passes a file that cannot be read, as apt does.
func checkSettings(f *remote.File) error {
	if movesLists.Match(configComment.ReplaceAll(f.Content, nil)) {
		return option.Refuse(actionName, "repo", f.Path+" may move the lists of sources")
	}
	return nil
}
