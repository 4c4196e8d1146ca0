package builtin

import (
	"cmp"
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/authkeys"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/result"
)

// AuthorizedKey adds SSH public keys to a user's authorized_keys file or removes them, as
// ansible.posix.authorized_key does. A file that it changes becomes the user's, with mode 0600.
// Its result is an [AuthorizedKeyResult].
//
// It fails if a link on the way to the file is an ordinary user's, or lies in such a user's
// directory, and leads to what is not that user's. The links are checked before the write,
// not during it, so a user who swaps one in at that moment can still redirect it.
// For a user who may be hostile, run the task as that user, or give a Path that only root can change
// and set ManageDir to false.
type AuthorizedKey struct {
	// User is a name. In check mode the user need not exist if Path is given.
	User string `arg:"user,required"`
	// Key has a key on each line, or is an http, https or file URL at which the target finds such lines.
	Key string `arg:"key,required"`
	// State is Present, the default, or Absent, which removes the keys whatever their options and comments.
	State State `arg:"state,choices=absent|present"`
	// KeyOptions and Comment, if not nil, replace those of each key. Each must be one line.
	KeyOptions, Comment *string
	// Exclusive, with Present, removes every other line.
	Exclusive bool
	// Path is the file. Empty means .ssh/authorized_keys in the user's home.
	Path string
	// ManageDir, which is true if nil, makes the file's directory the user's, with mode
	// 0700, whenever the file changes. Set it to false if Path is in a shared directory.
	ManageDir *bool
	// Follow changes the file that a link leads to. Otherwise an edited copy replaces the link.
	Follow bool
	// ValidateCerts, which is true if nil, is for an https URL.
	ValidateCerts *bool
}

// AuthorizedKeyResult is what [AuthorizedKey] registers: its options, with their defaults, and the file.
type AuthorizedKeyResult struct {
	result.Verdict
	// KeyFile is the file's path. Path is the same if the task gave one, and otherwise nil.
	KeyFile string  `json:"keyfile"`
	Path    *string `json:"path"`
	// FileStatus describes the file if the task gave a Path and it exists. Otherwise it has only the task's State.
	FileStatus
	User          string  `json:"user"`
	Key           string  `json:"key"`
	KeyOptions    *string `json:"key_options"`
	Comment       *string `json:"comment"`
	Exclusive     bool    `json:"exclusive"`
	ManageDir     bool    `json:"manage_dir"`
	Follow        bool    `json:"follow"`
	ValidateCerts bool    `json:"validate_certs"`
}

// Info implements [action.ActionPlugin].
func (AuthorizedKey) Info() action.Info { return action.Info{Name: "authorized_key", Check: true} }

// Returns implements [action.Typed].
func (AuthorizedKey) Returns() AuthorizedKeyResult { return AuthorizedKeyResult{} }

// Run implements [action.ActionPlugin].
func (a AuthorizedKey) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	HTTPOptions{}.declareSecrets(req, a.Key)
	out, file, err := a.options().Apply(ctx, req)
	if err != nil {
		return out, err
	}
	res := AuthorizedKeyResult{
		KeyFile:       file.Path,
		FileStatus:    FileStatus{State: cmp.Or(a.State, Present)},
		User:          a.User,
		Key:           a.Key,
		KeyOptions:    a.KeyOptions,
		Comment:       a.Comment,
		Exclusive:     a.Exclusive,
		ManageDir:     option.OrTrue(a.ManageDir),
		Follow:        a.Follow,
		ValidateCerts: option.OrTrue(a.ValidateCerts),
	}
	if a.Path != "" {
		res.Path = &file.Path
		if file.Exists {
			res.FileStatus = statusOf(file)
		}
	}
	out.Data = res.trim(res)
	return out, nil
}

func (a AuthorizedKey) options() authkeys.Task {
	return authkeys.Task{
		User:          a.User,
		Key:           a.Key,
		Path:          a.Path,
		KeyOptions:    a.KeyOptions,
		Comment:       a.Comment,
		State:         option.State(a.State),
		Exclusive:     a.Exclusive,
		ManageDir:     option.OrTrue(a.ManageDir),
		Follow:        a.Follow,
		ValidateCerts: a.ValidateCerts,
	}
}
