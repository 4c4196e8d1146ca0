package playbook

import (
	"errors"

	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/format/yaml"
)

// Error is a mistake at a place in a file. Its message shows the offending line,
// unless the file is encrypted or holds variables or an inventory. If the mistake is to name a file or role that is
// not there, it matches fs.ErrNotExist.
type Error struct {
	File string
	// Line and Column count from 1. Zero means unknown.
	Line, Column int

	err error
}

func (e *Error) Error() string { return e.err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.err }

// ErrVault is matched by the error for encrypted data that no password opens.
var ErrVault = errors.New("vault")

type vaultError struct{ error }

func (e vaultError) Unwrap() []error { return []error{e.error, ErrVault} }

// public gives an error the types that this package documents.
func public(err error) error {
	if _, done := errors.AsType[*Error](err); done || err == nil {
		return err
	}
	if errors.Is(err, vault.ErrNoKeys) || errors.Is(err, vault.ErrWrongKey) {
		err = vaultError{err}
	}
	if placed, ok := errors.AsType[*yaml.Error](err); ok {
		return &Error{File: placed.Pos.File, Line: placed.Pos.Line, Column: placed.Pos.Col, err: err}
	}
	return err
}

// at gives err the place of node, unless it has one.
func at(node *yaml.Node, err error) error {
	if _, placed := errors.AsType[*yaml.Error](err); placed || err == nil {
		return err
	}
	return node.Errorf("%w", err)
}
