package accounts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action/builtin/internal/system"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/ability"
)

// userCommands is the script that makes a change to one user, with the shadow tools or BusyBox's.
type userCommands struct {
	system.Script
	name    string
	busyBox bool
}

func (s *userCommands) add(c ability.UserChange, q ability.UserQuery) {
	switch {
	case c.Remove != nil:
		s.remove(*c.Remove)
	case c.Add != nil && s.busyBox:
		s.createWithBusyBox(*c.Add)
	case c.Add != nil:
		s.create(*c.Add, q.Groups)
	default:
		s.runIfAny("usermod", append(fieldFlags(c.Modify), s.groupFlags(c.Groups)...))
	}
	s.makeHome(c.MakeHome)
	if c.Password != nil {
		s.setPassword(*c.Password, c.Secret)
	}
	if c.Lock != nil {
		s.lock(*c.Lock)
	}
	s.runIfAny("chage", agingFlags(c.Aging))
	if c.Key != nil {
		s.makeKey(q.KeyFile, *c.Key)
	}
}

// runIfAny runs a program on the user, if there are flags for it.
func (s *userCommands) runIfAny(program string, flags []string) {
	if len(flags) > 0 {
		s.Run(slices.Concat([]string{program}, flags, []string{"--", s.name})...)
	}
}

func (s *userCommands) remove(r ability.UserRemoval) {
	argv := system.Flags{"userdel"}
	if s.busyBox { // Its deluser does not ask whether the account is in use.
		argv = system.Flags{"deluser"}
		argv.When(r.Home, "--remove-home")
	} else {
		argv.When(r.Force, "-f")
		argv.When(r.Home, "-r")
		argv = append(argv, "--")
	}
	s.Run(append(argv, s.name)...)
}

func (s *userCommands) create(u ability.NewUser, groupKeys []string) {
	argv := system.Flags{"useradd"}
	argv.Number("-u", "", u.UID)
	argv.When(u.UID != nil && u.NonUnique, "-o")
	argv.When(u.System, "-r")
	argv.Number("-K", "UID_MIN=", u.UIDMin)
	argv.Number("-K", "UID_MAX=", u.UIDMax)
	argv.Text("-Z", u.SEUser)
	if u.Group != nil {
		argv.Text("-g", groupKey(*u.Group, groupKeys))
	}
	argv.When(u.Group == nil && u.HasNamesake, "-N") // Or useradd would try to make that group.
	argv.Text("-G", strings.Join(u.Groups, ","))
	argv.Text("-c", u.Comment)
	argv.Text("-d", u.Home)
	argv.Text("-s", u.Shell)
	argv.When(u.MakeHome == nil, "-M")
	if home := u.MakeHome; home != nil {
		argv = append(argv, "-m")
		argv.Text("-k", home.Skeleton)
		argv.When(home.Umask != "", "-K", "UMASK="+home.Umask, "-K", "HOME_MODE="+home.Mode)
	}
	s.Run(append(argv, "--", s.name)...)
}

// groupKey returns that of the keys by which the group was found. A name service that knows a name need not know its number.
func groupKey(group ability.Group, keys []string) string {
	if _, err := strconv.Atoi(group.Name); err != nil && slices.Contains(keys, group.Name) {
		return group.Name
	}
	return strconv.Itoa(group.GID)
}

func (s *userCommands) createWithBusyBox(u ability.NewUser) {
	argv := system.Flags{"adduser", "-D", "-H", "-g", u.Comment}
	argv.Number("-u", "", u.UID)
	argv.When(u.System, "-S")
	if u.Group != nil {
		argv.Text("-G", u.Group.Name)
	}
	argv.When(u.Group == nil && u.HasNamesake, "-G", s.name)
	argv.Text("-h", u.Home)
	argv.Text("-s", u.Shell)
	s.Run(append(argv, "--", s.name)...)
	s.groupFlags(&ability.Memberships{Join: u.Groups})
	s.makeHome(u.MakeHome)
}

func fieldFlags(f ability.UserFields) (flags system.Flags) {
	text := func(flag string, value *string) {
		if value != nil {
			flags = append(flags, flag, *value)
		}
	}
	flags.Number("-u", "", f.UID)
	flags.When(f.NonUnique, "-o")
	flags.Number("-g", "", f.GID)
	text("-c", f.Comment)
	text("-d", f.Home)
	flags.When(f.MoveHome, "-m")
	text("-s", f.Shell)
	return flags
}

// groupFlags returns usermod's flags for the memberships, or with BusyBox changes them itself.
func (s *userCommands) groupFlags(m *ability.Memberships) []string {
	switch {
	case m == nil:
		return nil
	case s.busyBox:
		for _, group := range m.Join {
			s.Run("addgroup", "--", s.name, group)
		}
		for _, group := range m.Leave {
			s.Run("delgroup", s.name, group)
		}
		return nil
	case m.Append:
		return []string{"-a", "-G", strings.Join(m.Join, ",")}
	}
	return []string{"-G", strings.Join(m.All, ",")}
}

func (s *userCommands) makeHome(home *ability.NewHome) {
	if home != nil {
		s.Call("make_home", s.name, cmp.Or(home.Skeleton, "/etc/skel"), home.Mode)
	}
}

// storeField reads a line "name:field", and stores the field as it is. With -e, newer shadow refuses
// MD5, DES and a hash behind "!!". The method NONE does not come first, since BusyBox would hash the field.
const storeField = `IFS= read -r entry
said=$(plain chpasswd -e 2>&1 <<ENTRY
$entry
ENTRY
) || case $said in
*'invalid password hash'*) plain chpasswd -c NONE <<ENTRY
$entry
ENTRY
;;
*) printf '%s\n' "$said" >&2; false ;;
esac`

func (s *userCommands) setPassword(field string, secret bool) {
	if secret || s.busyBox {
		s.Feed(storeField, s.name+":"+field)
		return
	}
	s.Run("usermod", "-p", field, "--", s.name)
}

func (s *userCommands) lock(locked bool) {
	commands := map[bool][]string{true: {"usermod", "-L"}, false: {"usermod", "-U"}}
	if s.busyBox {
		commands = map[bool][]string{true: {"passwd", "-l"}, false: {"passwd", "-u"}}
	}
	s.Run(append(commands[locked], "--", s.name)...)
}

func agingFlags(a ability.Aging) (flags system.Flags) {
	flags.Number("-E", "", a.Expires)
	flags.Number("-m", "", a.Min)
	flags.Number("-M", "", a.Max)
	flags.Number("-W", "", a.Warn)
	flags.Number("-I", "", a.Inactive)
	return flags
}

func (s *userCommands) makeKey(file string, key ability.NewKey) {
	argv := system.Flags{"make_key", s.name, file, strconv.FormatBool(key.Replace), "-t", key.Type}
	argv.When(key.Bits > 0, "-b", strconv.Itoa(key.Bits))
	argv.Text("-C", key.Comment)
	if key.Passphrase == "" {
		s.Call(append(argv, "-N", "")...)
	} else {
		s.Feed(quote.Words(argv...), key.Passphrase, key.Passphrase)
	}
}
