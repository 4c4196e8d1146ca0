package ssh

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/internal/dialkey"
)

// DialKey implements [connection.KeyedDialer]. It covers every field but Warn, which
// has no say in a login. Challenge, Net and a Signer that is more than a key in
// memory count by identity: to share a login, make them once and not for each task.
func (d Dialer) DialKey() any {
	return [2]any{d.accountKey(), dialkey.Credentials{Key: d.credentialsKey()}}
}

// accountKey covers where d logs in, as whom, and with which settings.
func (d Dialer) accountKey() any {
	b := make([]byte, 0, 512)
	b = appendAll(b, d.Host, d.User, d.KnownHostsFile, d.ConfigFile, d.Program, strconv.FormatBool(d.ForwardAgent))
	b = appendAll(appendAll(b, d.Options...), d.Args...)
	for _, n := range [...]int{d.Port, d.KeepAliveMisses, d.MaxSessions, d.Retries, d.hops} {
		b = binary.AppendVarint(b, int64(n))
	}
	b = binary.AppendVarint(binary.AppendVarint(b, int64(d.ConnectTimeout)), int64(d.KeepAlive))
	for _, key := range d.HostKeys {
		b = appendAll(b, key.Marshal())
	}

	var key any = sha256.Sum256(b)
	switch {
	case d.Net != nil:
		return [2]any{key, connection.KeyOf(callbacks{net: d.Net})}
	case d.Via != nil:
		return [2]any{key, connection.KeyOf(d.Via)}
	}
	return key
}

// credentialsKey covers what d proves itself with.
func (d Dialer) credentialsKey() any {
	b := make([]byte, 0, 512)
	b = appendAll(b, d.Password, d.Passphrase)
	b = appendAll(appendAll(b, d.KeyFiles...), d.Keys...)
	var foreign []ssh.Signer
	for _, signer := range d.Signers {
		b = appendAll(b, signer.PublicKey().Marshal())
		if !isPlainKey(reflect.ValueOf(signer)) {
			foreign = append(foreign, signer)
		}
	}

	var key any = sha256.Sum256(b)
	if d.Password == "" && d.PasswordSecret != nil {
		key = [2]any{key, d.PasswordSecret} // A Pool puts the text in its place.
	}
	if d.Challenge != nil || foreign != nil {
		key = [2]any{key, connection.KeyOf(callbacks{challenge: d.Challenge, signers: foreign})}
	}
	return key
}

// callbacks lets a caller's code be compared as a Dialer is.
type callbacks struct {
	connection.Dialer
	challenge ssh.KeyboardInteractiveChallenge
	net       connection.NetDialer
	signers   []ssh.Signer
}

var (
	privateKeyTypes = []reflect.Type{
		reflect.TypeFor[ed25519.PrivateKey](), reflect.TypeFor[*ed25519.PrivateKey](),
		reflect.TypeFor[*rsa.PrivateKey](), reflect.TypeFor[*ecdsa.PrivateKey](),
	}
	sshPackage = reflect.TypeFor[ssh.Signer]().PkgPath()
)

// isPlainKey reports whether a signer is one of x/crypto's own around a private key
// in memory. Two of those with one public key sign alike. Any other, such as one that
// asks for a token's PIN, can show the right public key and yet be unable to sign.
func isPlainKey(v reflect.Value) bool {
	if !v.IsValid() {
		return false
	}
	if slices.Contains(privateKeyTypes, v.Type()) {
		return true
	}
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		return isPlainKey(v.Elem())
	}
	if v.Kind() != reflect.Struct || v.Type().PkgPath() != sshPackage {
		return false
	}
	for _, field := range v.Fields() {
		if isPlainKey(field) {
			return true
		}
	}
	return false
}

func appendAll[T string | []byte](b []byte, items ...T) []byte {
	b = binary.AppendUvarint(b, uint64(len(items)))
	for _, item := range items {
		b = append(binary.AppendUvarint(b, uint64(len(item))), item...)
	}
	return b
}
