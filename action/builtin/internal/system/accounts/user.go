package accounts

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
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// A User is an account as it is wanted. Its fields are those of builtin.User.
type User struct {
	Name                                                                                   string
	State                                                                                  option.State
	UID                                                                                    *int
	NonUnique                                                                              bool
	System                                                                                 bool
	UIDMin                                                                                 *int
	UIDMax                                                                                 *int
	Comment                                                                                *string
	Shell                                                                                  string
	SEUser                                                                                 string
	Group                                                                                  string
	Groups                                                                                 []string
	Append                                                                                 bool
	Home                                                                                   string
	CreateHome                                                                             *bool
	Skeleton, Umask                                                                        string
	MoveHome                                                                               bool
	Password                                                                               *string
	UpdatePassword                                                                         string
	PasswordLock                                                                           *bool
	Expires                                                                                *float64
	PasswordExpireMin, PasswordExpireMax, PasswordExpireWarn, PasswordExpireAccountDisable *int
	GenerateSSHKey                                                                         bool
	SSHKeyType                                                                             string
	SSHKeyFile                                                                             string
	SSHKeyBits                                                                             int
	SSHKeyComment                                                                          string
	SSHKeyPassphrase                                                                       string
	Remove, Force                                                                          bool
	Local                                                                                  bool
}

// An Account is a user as it is after the task. It is the Data of an outcome, unless
// that is a failure or predicts that the account would be made or removed.
type Account struct {
	// Existed is about the time before the task.
	Existed, Exists bool
	// Groups are the wanted ones, one name in each item.
	Groups []string

	UID, GID                        int
	Comment, Home, Shell            string
	KeyFile, PublicKey, Fingerprint string
}

// A userJob is one run of a User.
type userJob struct {
	User
	system.Plan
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

// Converge makes the account so or, in check mode, predicts that.
func (u User) Converge(ctx context.Context, req *action.Request) (result.Outcome, error) {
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
	isNew := !existed && u.State != option.Absent
	if !isNew || !req.Check { // A predicted account's groups may be predicted too.
		if err := j.plan(); err != nil {
			return result.Outcome{}, err
		}
	}
	if isNew {
		j.Changed = true
		j.Before = ""
		j.After = ""
		j.Note("state", option.Absent, option.Present)
	}
	if req.Check && (isNew || existed && u.State == option.Absent) {
		return j.Outcome(u.Name, nil), nil
	}
	if j.Changed && !req.Check {
		said, err := j.Apply(ctx, req, getentFunction+userFunctions, u.observe())
		if failure, ok := errors.AsType[*system.Failure](err); ok {
			return result.Outcome{Data: value.NewDict("name", u.Name, "rc", failure.RC)}, err
		} else if err != nil {
			return result.Outcome{}, err
		}
		j.read(said)
	}
	return j.Outcome(u.Name, j.account(existed)), nil
}

func (u User) check() error {
	switch {
	case u.Local:
		return option.Refuse("user", "local", "")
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
	script := getentFunction + userFunctions + accountTools + j.observe()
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
	j.busyBox, err = usesBusyBox("user", said)
	return err
}

func (j *userJob) read(said probe.Answers) {
	j.said = said
	j.passwd = accountEntry(said["passwd"], j.Name, 7)
	j.shadow = accountEntry(said["shadow"], j.Name, 8)
	if j.passwd != nil && j.shadow == nil {
		j.shadow = []string{j.Name, j.passwd[pwHash], "", "", "", "", "", ""}
	}
}

func (j *userJob) account(existed bool) Account {
	if j.passwd == nil {
		return Account{Existed: existed}
	}
	return Account{
		Existed: existed, Exists: true, Groups: j.Groups,
		UID: accountID(j.passwd[pwUID]), GID: accountID(j.passwd[pwGID]),
		Comment: j.passwd[pwComment], Home: j.passwd[pwHome], Shell: j.passwd[pwShell],
		KeyFile: j.said["key_file"], PublicKey: j.said.Text("public_key"), Fingerprint: j.said.Text("fingerprint"),
	}
}
