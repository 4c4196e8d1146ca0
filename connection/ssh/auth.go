package ssh

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/internal/posix/shell"
)

// credentials are what one handshake may offer.
type credentials struct {
	*attempt
	ctx          context.Context // of the handshake, whose callbacks take none
	trust        *trust
	closeAgent   func()
	passwordSent bool
	offered      []string
	problems     []string // why something could not be offered
	shortage     error    // of descriptors, which made one of the problems and may pass
}

func (c *credentials) close() {
	if c.closeAgent != nil {
		c.closeAgent()
	}
}

// methods returns at most one of each kind, as x/crypto tries no second.
func (c *credentials) methods() (methods []ssh.AuthMethod) {
	order := "publickey,password,keyboard-interactive"
	if len(c.Signers)+len(c.Keys)+len(c.KeyFiles) == 0 {
		order = "password,publickey,keyboard-interactive" // A full agent would use up the server's patience.
	}
	if c.config.Has("preferredauthentications") {
		order = c.config.Get("preferredauthentications")
	}
	for name := range strings.SplitSeq(order, ",") {
		switch {
		case name == "publickey" && c.config.Word("pubkeyauthentication") != "no":
			methods = append(methods, ssh.PublicKeysCallback(c.signers))
		case name == "password" && c.Password != "" && c.config.Word("passwordauthentication") != "no":
			methods = append(methods, ssh.PasswordCallback(c.password))
		case name == "keyboard-interactive" && (c.Password != "" || c.Challenge != nil) && c.config.Word("kbdinteractiveauthentication") != "no":
			methods = append(methods, ssh.KeyboardInteractive(c.answer))
		}
	}
	return methods
}

var errWithheld = errors.New("the password was withheld")

// password gives the password out once: a second refusal would only bring a lockout nearer.
func (c *credentials) password() (string, error) {
	if c.passwordSent || c.trust.doubtful.Load() {
		return "", errWithheld
	}
	c.passwordSent, c.offered = true, append(c.offered, "the password")
	return c.Password, nil
}

func (c *credentials) answer(name, instruction string, questions []string, echoes []bool) ([]string, error) {
	switch {
	case len(questions) == 0:
		return nil, nil
	case c.Challenge != nil && !c.trust.doubtful.Load():
		return c.Challenge(name, instruction, questions, echoes)
	case len(questions) > 1 || echoes[0]:
		c.problems = append(c.problems, fmt.Sprintf("the server asked %q, which needs a Challenge function", questions))
		return nil, errWithheld
	}
	password, err := c.password()
	return []string{password}, err
}

// denied explains a login that failed after the host had proved itself.
func (c *credentials) denied(err error) error {
	text := err.Error()
	if !errors.Is(err, errWithheld) && !strings.Contains(text, "unable to authenticate") && !strings.Contains(text, "authentication failures") {
		return errors.New(shell.Printable(strings.TrimPrefix(text, "ssh: ")))
	}
	summary := "there was no key or password that the server would consider"
	if len(c.offered) > 0 {
		summary = "offered " + strings.Join(c.offered, " and ")
	}
	if c.trust.doubtful.Load() {
		c.problems = append(c.problems, "no password is sent to a host whose key has changed")
	}
	return fmt.Errorf("Permission denied: %s", strings.Join(append([]string{summary}, c.problems...), "; "))
}

// signers lists the keys to try: the configured ones, the agent's, then those in the default places.
func (c *credentials) signers() ([]ssh.Signer, error) {
	held := c.agentSigners()
	keys := slices.Clone(c.Signers)
	for i, pem := range c.Keys {
		key, err := parseKey(pem, c.Passphrase)
		keys = c.keep(keys, key, fmt.Sprintf("Keys[%d]", i), err)
	}
	paths, err := c.keyFiles()
	certs, certErr := c.config.Paths("certificatefile")
	if err = errors.Join(err, certErr); err != nil {
		return nil, err
	}
	only := c.config.Word("identitiesonly") == "yes"
	if !only && !c.config.Has("identityfile") {
		keys = append(keys, held...)
	}
	for _, path := range paths {
		certs = append(certs, strings.TrimSuffix(path, ".pub")+"-cert.pub")
		if key, err := c.load(path, held); c.config.Has("identityfile") || !errors.Is(err, fs.ErrNotExist) {
			keys = c.keep(keys, key, path, err)
		}
	}
	if !only {
		keys = append(keys, held...)
	}
	return c.restrict(certified(keys, certs))
}

func (c *credentials) keep(keys []ssh.Signer, key ssh.Signer, name string, err error) []ssh.Signer {
	if err != nil {
		c.cannotUse("the key "+name, err)
		return keys
	}
	return append(keys, key)
}

func (c *credentials) cannotUse(what string, err error) {
	err = fmt.Errorf("cannot use %s: %w", what, err)
	c.problems = append(c.problems, err.Error())
	if shell.OutOfDescriptors(err) {
		c.shortage = err
	}
}

// load reads a private key, or finds it in the agent by its public half.
func (c *credentials) load(path string, held []ssh.Signer) (ssh.Signer, error) {
	text, err := os.ReadFile(path)
	var key ssh.Signer
	if err == nil {
		if key, err = parseKey(text, c.Passphrase); err == nil {
			return key, nil
		}
	}
	public := readPublic(strings.TrimSuffix(path, ".pub") + ".pub")
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil {
		public = locked.PublicKey
	}
	if i := indexOf(held, public); i >= 0 {
		return held[i], nil
	}
	return nil, err
}

// readPublic returns the key or certificate in a file, or nil.
func readPublic(path string) ssh.PublicKey {
	text, _ := os.ReadFile(path)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}

func indexOf(keys []ssh.Signer, public ssh.PublicKey) int {
	return slices.IndexFunc(keys, func(key ssh.Signer) bool { return public != nil && sameKey(key.PublicKey(), public) })
}

// certified puts before each key its certificates among those in paths.
func certified(keys []ssh.Signer, paths []string) []ssh.Signer {
	for _, path := range paths {
		cert, ok := readPublic(path).(*ssh.Certificate)
		if !ok {
			continue
		}
		if i := indexOf(keys, cert.Key); i >= 0 {
			if signer, err := ssh.NewCertSigner(cert, keys[i]); err == nil {
				keys = slices.Insert(keys, i, signer)
			}
		}
	}
	return keys
}

// restrict drops repeated keys and applies PubkeyAcceptedAlgorithms.
func (c *credentials) restrict(keys []ssh.Signer) (kept []ssh.Signer, _ error) {
	all := slices.Concat(ssh.SupportedAlgorithms().PublicKeyAuths, ssh.InsecureAlgorithms().PublicKeyAuths)
	for _, algorithm := range all {
		all = append(all, certAlgorithm(algorithm))
	}
	allowed, err := c.config.Algorithms("pubkeyacceptedalgorithms", all, all)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if indexOf(kept, key.PublicKey()) >= 0 {
			continue
		}
		if c.config.Has("pubkeyacceptedalgorithms") {
			key = limited(key, allowed)
		}
		if key != nil {
			kept = append(kept, key)
		}
	}
	if len(kept) > 0 && !slices.ContainsFunc(c.offered, func(s string) bool { return strings.HasSuffix(s, "key(s)") }) {
		c.offered = append(c.offered, fmt.Sprintf("%d key(s)", len(kept)))
	}
	return kept, nil
}

func certAlgorithm(plain string) string {
	return strings.TrimSuffix(plain, "@openssh.com") + "-cert-v01@openssh.com"
}

// limited returns key, signing only with allowed algorithms, or nil if it has none.
func limited(key ssh.Signer, allowed []string) ssh.Signer {
	keyType := key.PublicKey().Type()
	chooser, ok := key.(ssh.AlgorithmSigner)
	if !ok || !strings.HasPrefix(keyType, ssh.KeyAlgoRSA) {
		if slices.Contains(allowed, keyType) {
			return key
		}
		return nil
	}
	usable := slices.DeleteFunc([]string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}, func(algorithm string) bool {
		if keyType != ssh.KeyAlgoRSA {
			algorithm = certAlgorithm(algorithm)
		}
		return !slices.Contains(allowed, algorithm)
	})
	if signer, err := ssh.NewSignerWithAlgorithms(chooser, usable); err == nil {
		return signer
	}
	return nil
}
