package connection

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/drover/drover/connection/internal/dialkey"
	"github.com/drover/drover/internal/safety/secret"
	"github.com/drover/drover/internal/value"
)

// A Secret is text that comes from a function, such as a call to a secrets manager.
// It can stand at any depth of variables, of a task's Args and Env, and of an action's
// fields of type any, and be the PasswordSecret of a [Become] or an ssh.Dialer. Its text
// is never a template.
//
// A run fetches it when a task first needs it, once for all hosts, and from then on
// masks the text in its events and errors. A failure is kept for the run too, and fails
// each task that needs the text. The next run fetches again. Outside a run, a [Pool]
// fetches it once for each lease.
//
// A Secret never holds its text, and prints as a mask. Runs may share it concurrently.
type Secret struct{ carrier }

type carrier = value.Carrier

// NewSecret returns a Secret whose text fetch returns. name stands for it in errors.
//
// fetch's context has the run's values. It ends with the run, which waits for fetch to
// return, and not with the task that asked first. A panic in fetch is its error.
func NewSecret(name string, fetch func(context.Context) (string, error)) *Secret {
	return &Secret{value.Carry(&secret.Source{Name: name, Func: fetch})}
}

// Value returns the text, and waits for it until ctx ends. ctx must stem from one that a
// run or a [Pool] gave you, such as an action's, a Dial's or that of a task's Vars. Any
// other is an error, since no run would know to mask the text.
func (s *Secret) Value(ctx context.Context) (string, error) {
	if s == nil {
		s = new(Secret)
	}
	poolDials := ctx.Value(sharingKey{}) != nil
	if secret.StoreOf(ctx) == nil && !poolDials {
		return "", errors.New("a Secret's Value needs the context that a run or a Pool gave you: with another, its text could not be masked")
	}
	return value.Carried(s.carrier).Fetch(ctx)
}

// Format implements [fmt.Formatter]: every verb prints the mask.
func (Secret) Format(f fmt.State, _ rune) {
	_, _ = io.WriteString(f, secret.Mask) // fmt's own buffer takes everything
}

// LogValue gives slog the mask.
func (Secret) LogValue() slog.Value { return slog.StringValue(secret.Mask) }

// MarshalText gives JSON and other encodings the mask.
func (Secret) MarshalText() ([]byte, error) { return []byte(secret.Mask), nil }

// revealed returns b with its password in Password, or b itself if it is there already.
func (b *Become) revealed(ctx context.Context) (*Become, error) {
	if b == nil || b.PasswordSecret == nil || b.Password != "" {
		return b, nil
	}
	own := *b
	own.PasswordSecret = nil
	var err error
	own.Password, err = b.PasswordSecret.Value(secret.Anywhere(ctx))
	return &own, err
}

// holdsSecret reports whether a Dialer's key has a Secret in it.
func holdsSecret(key any) bool {
	switch key := key.(type) {
	case pair:
		return holdsSecret(key.first) || holdsSecret(key.second)
	case [2]any:
		return holdsSecret(key[0]) || holdsSecret(key[1])
	case dialkey.Credentials:
		return holdsSecret(key.Key)
	case *Secret:
		return key != nil
	}
	return false
}

// revealKey returns a Dialer's key with a digest of each Secret's text in its place.
// So logins are told apart by the password itself, as when it is given as a string.
func revealKey(ctx context.Context, key any) (any, error) {
	if !holdsSecret(key) {
		return key, nil
	}
	var err error
	reveal := func(part any) any {
		if err == nil {
			part, err = revealKey(ctx, part)
		}
		return part
	}
	switch parts := key.(type) {
	case pair:
		key = pair{reveal(parts.first), reveal(parts.second)}
	case [2]any:
		key = [2]any{reveal(parts[0]), reveal(parts[1])}
	case dialkey.Credentials:
		key = dialkey.Credentials{Key: reveal(parts.Key)}
	case *Secret:
		var text string
		text, err = parts.Value(ctx)
		key = sha256.Sum256([]byte(text))
	}
	return key, err
}

// withSecrets returns ctx with the lease's own store of secrets, unless it has a run's.
func (b *binding) withSecrets(ctx context.Context) context.Context {
	if secret.StoreOf(ctx) != nil {
		return ctx
	}
	p := b.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if b.ended || p.closed {
		return secret.WithStore(ctx, &secret.Store{Refusal: errors.New("the lease or its pool is closed")})
	}
	if p.secrets == nil {
		p.secrets = map[*binding]*secret.Store{}
	}
	if p.secrets[b] == nil {
		p.secrets[b] = new(secret.Store)
	}
	return secret.WithStore(ctx, p.secrets[b])
}

// closeSecrets ends the fetches of a lease that has ended.
func (b *binding) closeSecrets() {
	p := b.pool
	p.mu.Lock()
	store := p.secrets[b]
	p.mu.Unlock()
	if store == nil {
		return
	}
	store.Close()
	// It stays listed until now, so that the Pool's Close waits for it too.
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.secrets, b)
}
