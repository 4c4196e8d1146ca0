package finder

import (
	"context"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/python/invoke"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/tmplfile"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Some builtins send a file of the controller's and then run a module on it. For
// the module to take over from one of them, a native action sends the file.

// senderOptions lists, for each such builtin, the options that are about the controller's file.
var senderOptions = map[string]string{
	"assemble": "src decrypt", "unarchive": "src decrypt", "uri": "src",
	"copy": "src content decrypt local_follow",
	"template": `src trim_blocks lstrip_blocks newline_sequence output_encoding block_start_string block_end_string
		variable_start_string variable_end_string comment_start_string comment_end_string`,
}

// staging is a task split between the action that sends its file and the module that uses it.
type staging struct {
	sender action.ActionPlugin
	// sent are the sender's arguments, and empty if the file is on the target already.
	sent   map[string]any
	module Module
	args   map[string]any
	// creates is unarchive's option, which Ansible checks before it sends anything.
	creates any
}

// staged splits the task of the native action. It reports false if there is no need, or no way.
func (m Module) staged(args map[string]any) (staging, bool) {
	name := m.native.Info().Name
	if senderOptions[name] == "" || invoke.Obstacle(name, args) == nil {
		return staging{}, false
	}
	s := staging{sender: builtin.Copy{}, sent: map[string]any{}, module: m, args: maps.Clone(args)}
	switch name {
	case "unarchive":
		s.creates = s.args["creates"]
		delete(s.args, "creates")
		if invoke.Obstacle(name, s.args) == nil {
			return s, true
		}
	case "template":
		// Ansible has no module for it: it renders on the controller, and copies.
		s.sender = builtin.Template{}
		s.module.name = "ansible.builtin.copy"
	}
	for option := range strings.FieldsSeq(senderOptions[name]) {
		if v, given := s.args[option]; given {
			s.sent[option] = v
			delete(s.args, option)
		}
	}
	// The module preserves the mode of the file that was sent, so that needs the original's.
	if s.args["mode"] == "preserve" {
		s.sent["mode"] = "preserve"
	}
	s.args["remote_src"] = true
	return s, len(s.sent) > 0
}

func (s staging) run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	// Nothing is sent for a module that cannot run.
	if _, err := s.module.find(s.module.place.Project.library(scope.Of(req.Vars))); err != nil {
		return result.Outcome{}, &invoke.NotRunError{Err: err}
	}
	if s.creates != nil {
		f, err := remote.Stat(ctx, req.Conn, remote.Query{Path: decode.Text(s.creates), Expand: true, Follow: true})
		if err != nil || f.Exists {
			return result.Outcome{Skipped: err == nil, Msg: fmt.Sprintf("skipped, since %s exists", f.Path), Prediction: &result.Prediction{}}, err
		}
	}
	if len(s.sent) == 0 {
		return s.module.run(ctx, req, s.args)
	}
	// The sender may change the mode of the folder that it writes to, so that lies within the private one.
	folder, err := scratch.Make(ctx, req.Conn, `mkdir "$_scratch/sent"`)
	if err != nil {
		return result.Outcome{}, err
	}
	defer folder.Remove(ctx)
	src, err := s.send(ctx, req, folder.Path+"/sent/")
	if err != nil {
		return result.Outcome{}, err
	}
	s.args["src"] = src
	return s.module.run(ctx, req, s.args)
}

// send puts the file in dir, in check mode too, and returns its name there.
func (s staging) send(ctx context.Context, req *action.Request, dir string) (string, error) {
	name := dir + "content"
	s.sent["dest"] = name
	if src, ok := s.sent["src"].(string); ok {
		// The file keeps its name, which the module uses if dest is a folder.
		s.sent["dest"] = dir
		name = dir + path.Base(src)
		if strings.HasSuffix(src, "/") {
			name = dir // Only the folder's contents are sent.
		}
	}
	sender, err := action.Bind(s.sender, action.Vars{}, s.sent)
	if err != nil {
		return "", err
	}
	forReal := *req
	forReal.Check = false
	forReal.Diff = false
	// A template sees where it will end up, not where it is sent.
	ctx = tmplfile.WithDest(ctx, decode.Text(s.args["dest"]))
	out, err := sender.Run(ctx, &forReal)
	if err == nil && out.Failed {
		err = fmt.Errorf("sending the file: %s", out.Msg)
	}
	return name, err
}
