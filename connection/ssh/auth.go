package ssh

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/internal/posix/shell"
)

// credentials are what one handshake may offer.
type credentials struct {
	*attempt
	wire       *wire
	clock      *clock
	trust      *trust
	closeAgent func()

	keys         []ssh.Signer // the last list that was offered
	untried      []ssh.Signer // what is left of it after a key has failed to sign
	passwordSent bool
	answered     bool     // by Challenge
	badSetting   bool     // an option kept the keys from being listed
	hungUp       bool     // the server ended the login
	accepts      []string // the methods that the server last named
	tokenKey     bool     // a key file stands for one on a security token
	foreignKey   bool     // a key file has a format or a cipher that x/crypto lacks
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
	if c.passwordFirst {
		order = "password,keyboard-interactive,publickey"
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

// next runs after each of the server's verdicts. x/crypto gives up on keys
// when one fails to sign, so next has it go on with the others.
func (c *credentials) next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	c.clock.pause()()
	c.accepts = state.AllowedMethods
	untried := c.untried
	c.untried = nil
	if len(untried) == 0 || !slices.Contains(c.accepts, "publickey") {
		return nil, nil
	}
	return ssh.PublicKeys(untried...), nil
}

var errWithheld = errors.New("the credential was withheld")

// password gives the password out once: a second refusal would only bring a lockout nearer.
func (c *credentials) password() (string, error) {
	if c.passwordSent || c.trust.doubtful.Load() {
		return "", errWithheld
	}
	c.passwordSent = true
	return c.Password, nil
}

func (c *credentials) answer(name, instruction string, questions []string, echoes []bool) ([]string, error) {
	defer c.clock.pause()()
	switch {
	case len(questions) == 0:
		return nil, nil
	case c.Challenge != nil && !c.trust.doubtful.Load():
		c.answered = true
		return c.Challenge(name, instruction, questions, echoes)
	case len(questions) > 1 || echoes[0]:
		c.problems = append(c.problems, fmt.Sprintf("the server asked %q, which needs a Challenge function", questions))
		return nil, errWithheld
	}
	password, err := c.password()
	return []string{password}, err
}

// A crowdedOutError is a login whose keys used up the server's patience before it was the password's turn.
type crowdedOutError struct{ error }

func (e crowdedOutError) Unwrap() error { return e.error }

// conclude marks the failure of a login by whether another try can help.
func (c *credentials) conclude(err error) error {
	if c.passwordSent || c.answered || c.badSetting {
		return finalError{err}
	}
	takesPassword := slices.Contains(c.accepts, "password") || slices.Contains(c.accepts, "keyboard-interactive")
	if c.Password != "" && takesPassword && len(c.keys) > 0 && c.hungUp && !c.config.Has("preferredauthentications") {
		return crowdedOutError{err}
	}
	return err
}

// denied explains a login that failed after the host had proved itself.
func (c *credentials) denied(err error) error {
	text := err.Error()
	c.hungUp = strings.Contains(text, "authentication failures") || errors.Is(err, io.EOF) // Dropbear gives no reason.
	if !errors.Is(err, errWithheld) && !strings.Contains(text, "unable to authenticate") && !strings.Contains(text, "authentication failures") {
		return errors.New(shell.Printable(strings.TrimPrefix(text, "ssh: ")))
	}
	if c.trust.doubtful.Load() {
		c.problems = append(c.problems, "no password is sent to a host whose key has changed")
	}
	beyond := c.beyondUs()
	denial := fmt.Errorf("Permission denied: %s", strings.Join(slices.Concat([]string{c.offered()}, c.problems, beyond), "; "))
	if len(beyond) > 0 {
		return pointToProgram(denial, false)
	}
	return denial
}

func (c *credentials) offered() string {
	var all []string
	if len(c.keys) > 0 {
		all = append(all, fmt.Sprintf("%d key(s)", len(c.keys)))
	}
	if c.passwordSent {
		all = append(all, "the password")
	}
	if c.answered {
		all = append(all, "the Challenge's answers")
	}
	if len(all) == 0 {
		return "there was no key or password that the server would consider"
	}
	return "offered " + strings.Join(all, " and ")
}

// beyondUs names the ways to log in that ssh would have tried as well.
func (c *credentials) beyondUs() (ways []string) {
	for _, method := range c.accepts {
		if strings.HasPrefix(method, "gssapi-") || method == "hostbased" {
			ways = append(ways, fmt.Sprintf("the server also takes %s, which is not supported", shell.Printable(method)))
		}
	}
	if c.config.Names("pkcs11provider") {
		ways = append(ways, "PKCS11Provider's keys are used only if the agent has them")
	}
	if c.tokenKey {
		ways = append(ways, "a key on a security token is used only if the agent has it")
	}
	if c.foreignKey {
		ways = append(ways, "a key that cannot be read here is used if the agent has it")
	}
	return ways
}
