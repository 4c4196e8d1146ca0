package finder

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/playbook/internal/helper"
)

// This file has the temporary folders that action plugins ask for on their targets.

// tempCleanupLimit bounds the removal of a plugin's temporary folders, which goes on after a cancellation.
const tempCleanupLimit = 10 * time.Second

// ownsTemp reports whether a temporary folder must be the become user's, who could not read the login's.
func (h *pluginHost) ownsTemp() bool {
	return h.become != nil && h.become.User != "" && h.become.User != "root"
}

// MakeTemp uses the action file, which a simulated machine can run too. Nobody else can guess the folder's name.
func (h *pluginHost) MakeTemp(ctx context.Context) (string, error) {
	configured, err := h.scope.Setting(h.req.Target, "ansible_remote_tmp")
	if err != nil {
		return "", err
	}
	// Programs can be run from a home, which a shared folder may forbid. A become user may have none.
	parents := []string{cmp.Or(configured, "~"), "/var/tmp"}
	if h.ownsTemp() {
		parents = parents[1:]
	}
	name := "/.ansible-tmp-" + rand.Text()
	for _, parent := range parents {
		// It is noted first, since a cancellation may come between its making and the answer.
		h.temps = append(h.temps, parent+name)
		var made *value.Dict
		made, err = h.file(ctx, !h.ownsTemp(), "path", parent+name, "state", "directory", "mode", "0700")
		// It is removed with all that it holds, so it must be the one that was asked for.
		if dir := decode.Text(member(made, "path")); err == nil && strings.HasSuffix(dir, name) {
			h.temps[len(h.temps)-1] = dir
			return dir + "/", nil
		}
		if ctx.Err() != nil {
			break
		}
		h.temps = h.temps[:len(h.temps)-1]
		if made == nil { // It is not for want of the right place.
			break
		}
	}
	return "", fmt.Errorf("making a temporary folder: %w", cmp.Or(err, errors.New("the result does not name it")))
}

func (h *pluginHost) RemoveTemp(ctx context.Context, dir string) error {
	dir = strings.TrimSuffix(dir, "/")
	if !slices.Contains(h.temps, dir) {
		return nil
	}
	_, err := h.file(ctx, !h.ownsTemp(), "path", dir, "state", "absent")
	if err != nil && ctx.Err() == nil && h.become != nil && !h.ownsTemp() {
		_, err = h.file(ctx, false, "path", dir, "state", "absent") // Root may have put folders in it.
	}
	if err != nil {
		return fmt.Errorf("removing the temporary folder %s: %w", dir, err)
	}
	h.temps = slices.DeleteFunc(h.temps, func(other string) bool { return other == dir })
	return nil
}

// removeTemps removes the folders that the plugin has left, also if it has crashed.
func (h *pluginHost) removeTemps(ctx context.Context) (err error) {
	if len(h.temps) == 0 || h.job != nil { // A job may need its files.
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tempCleanupLimit)
	defer cancel()
	for _, dir := range slices.Clone(h.temps) {
		err = errors.Join(err, h.RemoveTemp(ctx, dir))
	}
	return err
}

// file returns the result of the action file, which must succeed. args are alternating names and values.
func (h *pluginHost) file(ctx context.Context, asLogin bool, args ...any) (*value.Dict, error) {
	got, err := h.Run(ctx, helper.Work{Name: "ansible.builtin.file", Args: value.NewDict(args...), AsLogin: asLogin})
	if err == nil && member(got, "failed") != nil {
		err = errors.New(decode.Text(member(got, "msg")))
	}
	return got, err
}
