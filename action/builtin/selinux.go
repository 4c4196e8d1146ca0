package builtin

import (
	"context"
	"maps"
	"slices"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/value/decode"
)

// SELinuxLabel is the label that a file is to have. As in Ansible, it means nothing
// on a target without SELinux. On one that has it, a label is refused with an
// [action.UnsupportedError]. Finding out which costs a round trip.
type SELinuxLabel struct {
	SEUser  string `arg:"seuser"`
	SERole  string `arg:"serole"`
	SEType  string `arg:"setype"`
	SELevel string `arg:"selevel"`
}

func (l SELinuxLabel) refuseIfNeeded(ctx context.Context, req *action.Request, a action.ActionPlugin) error {
	if l == (SELinuxLabel{}) {
		return nil
	}
	found, err := remote.Observe(ctx, req.Conn, remote.Query{Path: "/sys/fs/selinux/enforce"})
	if err != nil || !found[0].Exists {
		return err
	}
	return &action.UnsupportedError{Action: a.Info().Name, Options: slices.Sorted(maps.Keys(decode.Given(l))), Reason: "the target has SELinux"}
}
