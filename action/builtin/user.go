package builtin

import (
	"cmp"
	"context"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/action/builtin/internal/system/accounts"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// User manages an account on Linux. An empty or nil option leaves an existing
// account as it is. Its result is a [UserResult].
type User struct {
	Name string `arg:"name,required,alias=user"`
	// State is [Present], the default, or [Absent].
	State State `arg:"state,choices=present|absent"`
	UID   *int  `arg:"uid"`
	// NonUnique allows a UID that another account has.
	NonUnique bool
	// System, UIDMin and UIDMax choose the range of a new account's id.
	System  bool
	UIDMin  *int `arg:"uid_min"`
	UIDMax  *int `arg:"uid_max"`
	Comment *string
	Shell   string
	// SEUser is a new account's SELinux user.
	SEUser string `arg:"seuser"`

	// Group is the primary group, by name or number.
	Group string
	// Groups are the other groups. Unless Append is set, the account leaves the
	// rest, so an empty list differs from nil.
	Groups []string
	Append bool

	Home string
	// CreateHome makes a missing home, from Skeleton and with Umask. Nil means true.
	CreateHome      *bool `arg:"create_home,alias=createhome"`
	Skeleton, Umask string
	// MoveHome moves the old home to Home.
	MoveHome bool

	// Password is a hash as crypt(3) makes it. It reaches no command line.
	Password *string
	// UpdatePassword is "always", the default, or "on_create".
	UpdatePassword string `arg:"update_password,choices=always|on_create"`
	PasswordLock   *bool
	// Expires is when the account ends, in seconds since 1970. A negative time means never.
	Expires *float64
	// These are in days.
	PasswordExpireMin, PasswordExpireMax, PasswordExpireWarn, PasswordExpireAccountDisable *int

	// GenerateSSHKey makes a key if there is none, or always with Force.
	GenerateSSHKey bool `arg:"generate_ssh_key"`
	// SSHKeyType is rsa by default. SSHKeyFile starts at the home, and is .ssh/id_TYPE by default.
	SSHKeyType       string `arg:"ssh_key_type"`
	SSHKeyFile       string `arg:"ssh_key_file"`
	SSHKeyBits       int    `arg:"ssh_key_bits"`
	SSHKeyComment    string `arg:"ssh_key_comment"`
	SSHKeyPassphrase string `arg:"ssh_key_passphrase,secret"`

	// Remove deletes the home and mail with the account. Force deletes an account that is in use.
	Remove, Force bool
	// Local is refused if it is set.
	Local bool
}

// UserResult is what [User] registers. As in Ansible, which members it has depends on what was done.
//
// From drover.Do and action.Call it always has Name, and State unless the action failed. An id that
// there is none of, as after a failure, is -1. An account that check mode predicts has the UID, Comment,
// Home and Shell that were asked for.
type UserResult struct {
	result.Verdict
	Name  string `json:"name"`
	State State  `json:"state"`
	UID   int    `json:"uid"`
	// Group is the primary group's id. Groups repeats the option, with commas.
	Group   int    `json:"group"`
	Groups  string `json:"groups"`
	Comment string `json:"comment"`
	Home    string `json:"home"`
	Shell   string `json:"shell"`
	// Password is a placeholder.
	Password string `json:"password,omitempty"`

	SSHKeyFile     string `json:"ssh_key_file,omitempty"`
	SSHPublicKey   string `json:"ssh_public_key,omitempty"`
	SSHFingerprint string `json:"ssh_fingerprint,omitempty"`

	// These repeat the options.
	System, CreateHome, Append, MoveHome, Force, Remove bool
}

// Info implements [action.ActionPlugin].
func (User) Info() action.Info { return action.Info{Name: "user", Check: true} }

// Returns implements [action.Typed].
func (User) Returns() UserResult { return UserResult{} }

// Run implements [action.ActionPlugin].
func (u User) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	out, err := u.options().Converge(ctx, req)
	if account, ok := out.Data.(accounts.Account); ok {
		out.Data = u.resultOf(account)
	}
	out.Data = typed.WithUnregistered(out.Data, u.unregistered(err))
	return out, err
}

// noID stands for an id that is not known, since 0 is root's.
const noID = -1

// accountMembers returns the name of a user or a group, and its state unless the action
// has failed with err. present reports that it is there afterwards, or would be.
func accountMembers(name string, state State, err error) (members map[string]any, present bool) {
	members = map[string]any{"name": name}
	if err != nil {
		return members, false
	}
	members["state"] = cmp.Or(state, Present)
	return members, state != Absent
}

// unregistered returns what a UserResult has where Ansible registers nothing.
func (u User) unregistered(err error) map[string]any {
	members, present := accountMembers(u.Name, u.State, err)
	members["uid"] = noID
	members["group"] = noID
	if !present {
		return members
	}
	members["home"] = u.Home
	members["shell"] = u.Shell
	if u.UID != nil {
		members["uid"] = *u.UID
	}
	if u.Comment != nil {
		members["comment"] = *u.Comment
	}
	return members
}

func (u User) options() accounts.User {
	return accounts.User{
		Name:                         u.Name,
		State:                        option.State(u.State),
		UID:                          u.UID,
		NonUnique:                    u.NonUnique,
		System:                       u.System,
		UIDMin:                       u.UIDMin,
		UIDMax:                       u.UIDMax,
		Comment:                      u.Comment,
		Shell:                        u.Shell,
		SEUser:                       u.SEUser,
		Group:                        u.Group,
		Groups:                       u.Groups,
		Append:                       u.Append,
		Home:                         u.Home,
		CreateHome:                   u.CreateHome,
		Skeleton:                     u.Skeleton,
		Umask:                        u.Umask,
		MoveHome:                     u.MoveHome,
		Password:                     u.Password,
		UpdatePassword:               u.UpdatePassword,
		PasswordLock:                 u.PasswordLock,
		Expires:                      u.Expires,
		PasswordExpireMin:            u.PasswordExpireMin,
		PasswordExpireMax:            u.PasswordExpireMax,
		PasswordExpireWarn:           u.PasswordExpireWarn,
		PasswordExpireAccountDisable: u.PasswordExpireAccountDisable,
		GenerateSSHKey:               u.GenerateSSHKey,
		SSHKeyType:                   u.SSHKeyType,
		SSHKeyFile:                   u.SSHKeyFile,
		SSHKeyBits:                   u.SSHKeyBits,
		SSHKeyComment:                u.SSHKeyComment,
		SSHKeyPassphrase:             u.SSHKeyPassphrase,
		Remove:                       u.Remove,
		Force:                        u.Force,
		Local:                        u.Local,
	}
}

// resultOf has only the members that Ansible registers for what was done.
func (u User) resultOf(a accounts.Account) *value.Dict {
	res := UserResult{
		Name: u.Name, State: cmp.Or(u.State, Present), Groups: strings.Join(a.Groups, ","),
		UID: a.UID, Group: a.GID, Comment: a.Comment, Home: a.Home, Shell: a.Shell,
		SSHKeyFile: a.KeyFile, SSHPublicKey: a.PublicKey, SSHFingerprint: a.Fingerprint,
		System: u.System, CreateHome: option.OrTrue(u.CreateHome), Append: u.Append,
		MoveHome: u.MoveHome, Force: u.Force, Remove: u.Remove,
	}
	const forNew, forOld, forRemoved = "system create_home", "append move_home", "force remove"
	if !a.Exists {
		unused := system.Flags{"uid group groups comment home shell", forNew, forOld}
		unused.When(!a.Existed, forRemoved)
		return dataWithout(res, unused...)
	}
	if u.Password != nil {
		res.Password = "NOT_LOGGING_PASSWORD"
	}
	unused := system.Flags{forRemoved}
	unused.When(a.Existed, forNew)
	unused.When(!a.Existed, forOld)
	unused.When(u.Groups == nil, "groups")
	return dataWithout(res, unused...)
}
