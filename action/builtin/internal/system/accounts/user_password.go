package accounts

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/action/builtin/internal/system"
)

func (j *userJob) planPassword() {
	isNew := j.passwd == nil
	have := "!"
	if !isNew {
		have = j.shadow[pwHash]
	}
	if j.Password != nil && (isNew || j.UpdatePassword != "on_create") {
		want := j.withLock(*j.Password)
		if isNew || unlocked(want) != unlocked(have) || isLocked(want) && !isLocked(have) && j.PasswordLock == nil {
			if !looksHashed(unlocked(want)) {
				j.Warn("password does not look like a hash, so nobody can log in with it; use the password_hash filter")
			}
			j.Note("password", "(old)", "(new)")
			j.setPassword(want)
			return
		}
	}
	if lock := isLocked(j.withLock(have)); lock != isLocked(have) {
		j.Note("password_lock", !lock, lock)
		commands := map[bool][]string{true: {"usermod", "-L"}, false: {"usermod", "-U"}}
		if j.busyBox {
			commands = map[bool][]string{true: {"passwd", "-l"}, false: {"passwd", "-u"}}
		}
		j.Run(append(commands[lock], "--", j.Name)...)
	}
}

// noPassword matches what stands in a hash's place to say that there is none, such as
// "!!", "*LK*" or "!locked". The word is too short to be a hash, of which DES's have 13 letters.
var noPassword = regexp.MustCompile(`^([!*]+[A-Za-z]{0,12}[!*]*|x|NP|)$`)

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

// setPassword keeps anything that may be a secret off the command line.
func (j *userJob) setPassword(field string) {
	if noPassword.MatchString(*j.Password) && !j.busyBox {
		j.Run("usermod", "-p", field, "--", j.Name)
		return
	}
	j.Feed(storeField, j.Name+":"+field)
}

// withLock applies PasswordLock to a hash. It never unlocks an empty one, which would let anybody in.
func (u User) withLock(hash string) string {
	switch {
	case u.PasswordLock == nil:
		return hash
	case *u.PasswordLock:
		return "!" + unlocked(hash)
	}
	return cmp.Or(unlocked(hash), hash)
}

func isLocked(hash string) bool { return strings.HasPrefix(hash, "!") }

func unlocked(hash string) string { return strings.TrimLeft(hash, "!") }

func looksHashed(hash string) bool {
	const desLength = 13
	return strings.Trim(hash, "*") == "" || len(hash) == desLength || strings.HasPrefix(hash, "$") && strings.Count(hash, "$") > 2
}

func (j *userJob) planAging() error {
	var flags system.Flags
	changing := map[string]bool{}
	set := func(option, flag string, field int, days *int) {
		if days == nil {
			return
		}
		want := strconv.Itoa(max(*days, -1))
		have := "unset"
		if j.passwd != nil {
			have = cmp.Or(j.shadow[field], "-1")
		}
		if want != have {
			changing[option] = true
			j.Note(option, have, want)
			flags.Text(flag, want)
		}
	}
	if j.Expires != nil {
		set("expires", "-E", shadowEnd, new(int(math.Floor(*j.Expires/(24*time.Hour).Seconds()))))
	}
	set("password_expire_min", "-m", shadowMin, j.PasswordExpireMin)
	set("password_expire_max", "-M", shadowMax, j.PasswordExpireMax)
	set("password_expire_warn", "-W", shadowWarn, j.PasswordExpireWarn)
	set("password_expire_account_disable", "-I", shadowIdle, j.PasswordExpireAccountDisable)
	if j.busyBox {
		return refuseOnBusyBox("user", changing)
	}
	if len(flags) > 0 {
		j.Run(slices.Concat([]string{"chage"}, flags, []string{"--", j.Name})...)
	}
	return nil
}
