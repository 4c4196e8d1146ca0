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
	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/ability"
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
	// seen has a Shadow whenever it has a Passwd.
	seen   ability.UserState
	change ability.UserChange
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
	accounts, err := of(ctx, req.Conn)
	if err != nil {
		return result.Outcome{}, err
	}
	if u.Groups != nil {
		u.Groups = strings.FieldsFunc(strings.Join(u.Groups, ","), func(r rune) bool { return r == ',' || r == ' ' })
	}
	state, err := accounts.ReadUser(ctx, u.query())
	if err = cmp.Or(err, needTools("user", state.Tools)); err != nil {
		return result.Outcome{}, err
	}
	j := &userJob{User: u}
	j.see(state)
	existed := state.Passwd != nil
	isNew := !existed && u.State != option.Absent
	if !isNew || !req.Check { // A predicted account's groups may be predicted too.
		if err := j.plan(); err != nil {
			return result.Outcome{}, err
		}
	}
	if isNew {
		j.Before = ""
		j.After = ""
		j.Note("state", option.Absent, option.Present)
	}
	if req.Check && (isNew || existed && u.State == option.Absent) {
		return j.Outcome(u.Name, nil), nil
	}
	if j.Changed && !req.Check {
		state, err := accounts.ChangeUser(ctx, u.query(), j.change)
		if rejection, ok := errors.AsType[*ability.Rejection](err); ok {
			return result.Outcome{Data: value.NewDict("name", u.Name, "rc", rejection.Status)}, err
		} else if err != nil {
			return result.Outcome{}, err
		}
		j.see(state)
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

func (u User) query() ability.UserQuery {
	groups := append([]string{cmp.Or(u.Group, u.Name)}, u.Groups...)
	slices.Sort(groups)
	q := ability.UserQuery{Name: u.Name, Home: u.Home, Groups: slices.Compact(groups), Memberships: u.Groups != nil}
	if u.GenerateSSHKey {
		q.KeyFile = cmp.Or(u.SSHKeyFile, ".ssh/id_"+u.keyType())
	}
	return q
}

func (j *userJob) see(state ability.UserState) {
	if state.Passwd != nil && state.Shadow == nil {
		state.Shadow = []string{j.Name, state.Passwd[pwHash], "", "", "", "", "", ""}
	}
	j.seen = state
}

func (j *userJob) account(existed bool) Account {
	passwd := j.seen.Passwd
	if passwd == nil {
		return Account{Existed: existed}
	}
	return Account{
		Existed: existed, Exists: true, Groups: j.Groups,
		UID: accountID(passwd[pwUID]), GID: accountID(passwd[pwGID]),
		Comment: passwd[pwComment], Home: passwd[pwHome], Shell: passwd[pwShell],
		KeyFile: j.seen.Key.File, PublicKey: j.seen.Key.Public, Fingerprint: j.seen.Key.Fingerprint,
	}
}
