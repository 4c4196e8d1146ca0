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

// MakeTemp uses the action file, which a simulated machine can run too.
func (h *pluginHost) MakeTemp(ctx context.Context) (string, error) {
	parent, err := h.scope.Setting(h.req.Target, "ansible_remote_tmp")
	if err != nil {
		return "", err
	}
	parent = cmp.Or(parent, "~/.ansible/tmp")
	if h.ownsTemp() {
		parent = "/var/tmp" // Such a user may have no home. Nobody else can guess the name.
	}
	name := "/ansible-tmp-" + rand.Text()
	made, err := h.file(ctx, !h.ownsTemp(), "path", parent+name, "state", "directory", "mode", "0700")
	if err != nil {
		return "", fmt.Errorf("making a temporary folder: %w", err)
	}
	dir := decode.Text(member(made, "path"))
	// It is removed with all that it holds, so it must be the one that was asked for.
	if !strings.HasSuffix(dir, name) {
		return "", fmt.Errorf("making a temporary folder: the result names %q", dir)
	}
	h.temps = append(h.temps, dir+"/")
	return dir + "/", nil
}

func (h *pluginHost) RemoveTemp(ctx context.Context, dir string) error {
	dir = strings.TrimSuffix(dir, "/")
	at := slices.Index(h.temps, dir+"/")
	if at < 0 {
		return nil
	}
	h.temps = slices.Delete(h.temps, at, at+1)
	// As the become user, who may have put things in it.
	if _, err := h.file(ctx, false, "path", dir, "state", "absent"); err != nil {
		return fmt.Errorf("removing the temporary folder %s: %w", dir, err)
	}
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
