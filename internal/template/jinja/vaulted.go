package jinja

import (
	"strings"
	"sync"
)

// The plain text of a !vault value is an ordinary string, so that nothing else
// need know of it. It is recognised by where its bytes are. That lasts while it
// is handed on, as through a list, set_fact or a result, and no equal text has it.

type textIdentity struct {
	address uintptr
	length  int
}

type vaultedText struct {
	plain     string // kept, so that nothing else can come to have its address
	encrypted string
}

func (s *shared) markVaulted(plain, encrypted string) {
	if _, known := s.encrypted(plain); !known && plain != "" {
		s.vaulted.Store(textIdentity{textAddress(plain), len(plain)}, vaultedText{plain, encrypted})
		s.anyVaulted.Store(true)
	}
}

// encrypted returns the !vault value that text is, if it is one.
func (s *shared) encrypted(text string) (string, bool) {
	if !s.anyVaulted.Load() {
		return "", false
	}
	found, ok := s.vaulted.Load(textIdentity{textAddress(text), len(text)})
	if !ok {
		return "", false
	}
	return found.(vaultedText).encrypted, true
}

func (s *session) encrypted(text string) (string, bool) {
	if s.shared == nil && s.Cache == nil {
		return "", false
	}
	return s.common().encrypted(text)
}

func (s *session) isVaulted(v any) bool {
	text, ok := v.(string)
	if ok {
		_, ok = s.encrypted(text)
	}
	return ok
}

// derivedText returns the result of an operation on text as plain text. As in
// Ansible, `secret | trim` is no !vault value even if there was nothing to trim.
func (s *session) derivedText(v any) any {
	if s.isVaulted(v) {
		return strings.Clone(v.(string))
	}
	return v
}

// derived is derivedText for an operation that may split the text, which leaves it whole only as the first or the last part.
func (s *session) derived(v any) any {
	parts, _ := v.(tuple)
	if l, ok := v.(*list); ok && l.owned {
		parts = l.items
	}
	if last := len(parts) - 1; last >= 0 {
		parts[0] = s.derivedText(parts[0])
		parts[last] = s.derivedText(parts[last])
	}
	return s.derivedText(v)
}

// Vaults tells which texts of a run are !vault values, for what stores them and reads them back.
type Vaults struct {
	// Cache is that of the run's contexts. With none, no text is a vault.
	Cache *sync.Map
}

// Encrypted returns the !vault value that text is, if it is one.
func (v Vaults) Encrypted(text string) (string, bool) {
	if v.Cache == nil {
		return "", false
	}
	return sharedIn(v.Cache).encrypted(text)
}

// Restore returns a copy of plain that is the !vault value encrypted.
func (v Vaults) Restore(plain, encrypted string) string {
	plain = strings.Clone(plain)
	if v.Cache != nil {
		sharedIn(v.Cache).markVaulted(plain, encrypted)
	}
	return plain
}
