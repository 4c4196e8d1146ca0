package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/builtin/internal/system/accounts"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/posix/quote"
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
type UserResult struct {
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

// A userJob is one run of a User.
type userJob struct {
	User
	sysPlan
	said    probe.Answers
	busyBox bool
	// passwd and shadow are the account's fields. Both are nil if it does not exist.
	passwd, shadow []string
}

// The fields of passwd(5) and shadow(5).
const (
	pwHash, pwUID, pwGID, pwComment, pwHome, pwShell        = 1, 2, 3, 4, 5, 6
	shadowMin, shadowMax, shadowWarn, shadowIdle, shadowEnd = 3, 4, 5, 6, 7
)

// Run implements [action.ActionPlugin].
func (u User) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := u.check(); err != nil {
		return result.Outcome{}, err
	}
	if err := expandPaths(ctx, req, &u.Home, &u.SSHKeyFile); err != nil {
		return result.Outcome{}, err
	}
	j := &userJob{User: u}
	if err := j.look(ctx, req); err != nil {
		return result.Outcome{}, err
	}
	existed := j.passwd != nil
	isNew := !existed && u.State != Absent
	if !isNew || !req.Check { // A predicted account's groups may be predicted too.
		if err := j.plan(); err != nil {
			return result.Outcome{}, err
		}
	}
	if isNew {
		j.changed, j.before, j.after = true, "", ""
		j.note("state", Absent, Present)
	}
	if req.Check && (isNew || existed && u.State == Absent) {
		return j.outcome(u.Name, nil), nil
	}
	if j.changed && !req.Check {
		said, err := j.apply(ctx, req, accounts.GetentFunction+userFunctions, u.observe())
		if failure, ok := errors.AsType[*sysFailure](err); ok {
			return result.Outcome{Data: value.NewDict("name", u.Name, "rc", failure.rc)}, err
		} else if err != nil {
			return result.Outcome{}, err
		}
		j.read(said)
	}
	return j.outcome(u.Name, j.data(existed)), nil
}

func (u User) check() error {
	switch {
	case u.Local:
		return unsupported(u, "local", "")
	case u.Password != nil && strings.ContainsAny(*u.Password, ":\n\x00"):
		return errors.New("password is no hash: it holds a colon, a line end or NUL")
	case strings.ContainsAny(u.SSHKeyPassphrase, "\r\n\x00"):
		return errors.New("ssh_key_passphrase cannot hold a line end or NUL")
	case strings.Trim(u.Umask, "01234567") != "":
		return fmt.Errorf("umask must be octal, got %q", u.Umask)
	}
	return nil
}

// expandPaths replaces ~ and $NAME as the target sees them. Other paths cost no round trip.
func expandPaths(ctx context.Context, req *action.Request, paths ...*string) error {
	for _, name := range paths {
		if !quote.Expands(*name) {
			continue
		}
		found, err := remote.Observe(ctx, req.Conn, remote.Query{Path: *name, Expand: true})
		if err != nil {
			return err
		}
		*name = found[0].Path
	}
	return nil
}

// observe is the script that describes the account.
func (u User) observe() string {
	name := quote.Word(u.Name)
	script := "account " + name + "; say passwd; printf %s \"$_account\"; say shadow; entries shadow " + name + "\n"
	if u.Home != "" {
		script += "_home=" + quote.Word(u.Home) + "\n"
	}
	script += `[ ! -e "$_home" ] || say home` + "\n"
	if u.GenerateSSHKey {
		script += "show_key " + quote.Word(u.keyFile()) + "\n"
	}
	return script
}

func (j *userJob) look(ctx context.Context, req *action.Request) error {
	script := accounts.GetentFunction + userFunctions + accountTools + j.observe()
	if j.Groups != nil {
		j.Groups = strings.FieldsFunc(strings.Join(j.Groups, ","), func(r rune) bool { return r == ',' || r == ' ' })
		script += "say groups; groups_naming " + quote.Word(j.Name) + "\n"
	}
	script += `for _g; do say "group $_g"; entries group "$_g"; done`
	said, err := probe.Run(ctx, req.Conn, script, slices.Compact(slices.Sorted(slices.Values(append([]string{cmp.Or(j.Group, j.Name)}, j.Groups...))))...)
	if err != nil {
		return err
	}
	j.read(said)
	j.busyBox, err = usesBusyBox(j.User, said)
	return err
}

func (j *userJob) read(said probe.Answers) {
	j.said, j.passwd, j.shadow = said, accountEntry(said["passwd"], j.Name, 7), accountEntry(said["shadow"], j.Name, 8)
	if j.passwd != nil && j.shadow == nil {
		j.shadow = []string{j.Name, j.passwd[pwHash], "", "", "", "", "", ""}
	}
}

func (j *userJob) data(existed bool) *value.Dict {
	res := UserResult{
		Name: j.Name, State: cmp.Or(j.State, Present), Groups: strings.Join(j.Groups, ","), System: j.System,
		CreateHome: option.OrTrue(j.CreateHome), Append: j.Append, MoveHome: j.MoveHome, Force: j.Force, Remove: j.Remove,
	}
	const forNew, forOld, forRemoved = "system create_home", "append move_home", "force remove"
	if j.passwd == nil {
		unused := sysFlags{"uid group groups comment home shell", forNew, forOld}
		unused.when(!existed, forRemoved)
		return sysData(res, unused...)
	}
	res.UID, res.Group = accountID(j.passwd[pwUID]), accountID(j.passwd[pwGID])
	res.Comment, res.Home, res.Shell = j.passwd[pwComment], j.passwd[pwHome], j.passwd[pwShell]
	res.SSHKeyFile, res.SSHPublicKey, res.SSHFingerprint = j.said["key_file"], j.said.Text("public_key"), j.said.Text("fingerprint")
	if j.Password != nil {
		res.Password = "NOT_LOGGING_PASSWORD"
	}
	unused := sysFlags{forRemoved}
	unused.when(existed, forNew)
	unused.when(!existed, forOld)
	unused.when(j.Groups == nil, "groups")
	return sysData(res, unused...)
}
