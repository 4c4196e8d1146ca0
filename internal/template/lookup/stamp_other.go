//go:build !linux

package lookup

import "github.com/drover/drover/internal/controller/files"

// A stamp vouches for nothing here, so a file is read each time.
type stamp struct{}

func stampOf(files.Tree, string) stamp { return stamp{} }

func (*stamp) judge(string) {}

func (stamp) vouchesFor(stamp) bool { return false }
