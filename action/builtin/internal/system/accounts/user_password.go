package accounts

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func (j *userJob) planPassword() {
	isNew := j.seen.Passwd == nil
	have := "!"
	if !isNew {
		have = j.seen.Shadow[pwHash]
	}
	if j.Password != nil && (isNew || j.UpdatePassword != "on_create") {
		want := j.withLock(*j.Password)
		if isNew || unlocked(want) != unlocked(have) || isLocked(want) && !isLocked(have) && j.PasswordLock == nil {
			if !looksHashed(unlocked(want)) {
				j.Warn("password does not look like a hash, so nobody can log in with it; use the password_hash filter")
			}
			j.Note("password", "(old)", "(new)")
			j.change.Password = &want
			j.change.Secret = !noPassword.MatchString(*j.Password)
			return
		}
	}
	if lock := isLocked(j.withLock(have)); lock != isLocked(have) {
		j.Note("password_lock", !lock, lock)
		j.change.Lock = &lock
	}
}

// noPassword matches what stands in a hash's place to say that there is none, such as
// "!!", "*LK*" or "!locked". The word is too short to be a hash, of which DES's have 13 letters.
var noPassword = regexp.MustCompile(`^([!*]+[A-Za-z]{0,12}[!*]*|x|NP|)$`)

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
	changing := map[string]bool{}
	// differing returns the days to set, or nil if the field has them.
	differing := func(option string, field int, days *int) *int {
		if days == nil {
			return nil
		}
		want := max(*days, -1)
		have := "unset"
		if j.seen.Passwd != nil {
			have = cmp.Or(j.seen.Shadow[field], "-1")
		}
		if strconv.Itoa(want) == have {
			return nil
		}
		changing[option] = true
		j.Note(option, have, want)
		return &want
	}
	aging := &j.change.Aging
	if j.Expires != nil {
		aging.Expires = differing("expires", shadowEnd, new(int(math.Floor(*j.Expires/(24*time.Hour).Seconds()))))
	}
	aging.Min = differing("password_expire_min", shadowMin, j.PasswordExpireMin)
	aging.Max = differing("password_expire_max", shadowMax, j.PasswordExpireMax)
	aging.Warn = differing("password_expire_warn", shadowWarn, j.PasswordExpireWarn)
	aging.Inactive = differing("password_expire_account_disable", shadowIdle, j.PasswordExpireAccountDisable)
	return refuseOnBusyBox("user", j.seen.Tools, changing)
}
