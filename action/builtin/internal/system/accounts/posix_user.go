package accounts

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/scratch"
	"github.com/drover/drover/internal/run/ability"
)

//go:embed user.sh
var userScript string

var userFunctions = getentFunction + scratch.Functions + userScript

// ReadUser implements [ability.Accounts].
func (p *posix) ReadUser(ctx context.Context, q ability.UserQuery) (ability.UserState, error) {
	text := userFunctions + accountTools + observeUser(q)
	if q.Memberships {
		text += "say groups; groups_naming " + quote.Word(q.Name) + "\n"
	}
	text += `for _g; do say "group $_g"; entries group "$_g"; done`
	said, err := probe.Run(ctx, p.conn, text, q.Groups...)
	p.noteTools(said)
	return p.userState(q, said), err
}

// ChangeUser implements [ability.Accounts].
func (p *posix) ChangeUser(ctx context.Context, q ability.UserQuery, c ability.UserChange) (ability.UserState, error) {
	commands := userCommands{name: q.Name, busyBox: p.busyBox()}
	commands.add(c, q)
	said, err := commands.Apply(ctx, p.conn, userFunctions, observeUser(q))
	return p.userState(q, said), err
}

// observeUser is the script that describes the account, less its groups.
func observeUser(q ability.UserQuery) string {
	name := quote.Word(q.Name)
	text := "account " + name + "; say passwd; printf %s \"$_account\"; say shadow; entries shadow " + name + "\n"
	if q.Home != "" {
		text += "_home=" + quote.Word(q.Home) + "\n"
	}
	text += `[ ! -e "$_home" ] || say home` + "\n"
	if q.KeyFile != "" {
		text += "show_key " + quote.Word(q.KeyFile) + "\n"
	}
	return text
}

func (p *posix) userState(q ability.UserQuery, said probe.Answers) ability.UserState {
	state := ability.UserState{
		Tools:   p.tools,
		Passwd:  accountEntry(said["passwd"], q.Name, 7),
		Shadow:  accountEntry(said["shadow"], q.Name, 8),
		HasHome: said.Has("home"),
		Groups:  map[string]ability.Group{},
		Key: ability.UserKey{
			File: said["key_file"], Exists: said.Has("has_key"), Public: said.Text("public_key"), Fingerprint: said.Text("fingerprint"),
		},
	}
	for _, key := range q.Groups {
		if fields := strings.Split(said.Text("group "+key), ":"); len(fields) > 2 {
			state.Groups[key] = ability.Group{Name: fields[0], GID: accountID(fields[2])}
		}
	}
	for _, line := range said.Lines("groups") {
		if fields := strings.Split(line, ":"); len(fields) > 3 && slices.Contains(strings.Split(fields[3], ","), q.Name) {
			state.Memberships = append(state.Memberships, ability.Group{Name: fields[0], GID: accountID(fields[2])})
		}
	}
	return state
}
