package sshconfig

import (
	"fmt"
	"strings"
)

var (
	// switches maps the flags without a value to the option that each stands for, if any.
	switches = map[byte]string{
		'4': "AddressFamily=inet", '6': "AddressFamily=inet6", 'A': "ForwardAgent=yes", 'a': "ForwardAgent=no",
		'2': "", 'C': "", 'K': "", 'k': "", 'M': "", 'q': "", 'T': "", 't': "", 'v': "", 'X': "", 'x': "", 'Y': "", 'y': "",
	}
	// valued maps the flags that take a value to their keywords.
	valued = map[byte]string{
		'B': "BindInterface", 'b': "BindAddress", 'c': "Ciphers", 'D': "DynamicForward", 'e': "EscapeChar",
		'I': "PKCS11Provider", 'i': "IdentityFile", 'J': "ProxyJump", 'L': "LocalForward", 'l': "User", 'm': "MACs",
		'P': "Tag", 'p': "Port", 'R': "RemoteForward", 'S': "ControlPath", 'F': "", 'o': "",
	}
)

// Args applies arguments of the ssh command, which must all be flags.
func (c *Config) Args(args []string) (err error) {
	for len(args) > 0 {
		flags, ok := strings.CutPrefix(args[0], "-")
		if !ok || flags == "" {
			return fmt.Errorf("ssh argument %q is not a flag", args[0])
		}
		if args, err = c.flags(flags, args[1:]); err != nil {
			return err
		}
	}
	return nil
}

// flags applies one word of flags, and returns what it leaves of the words that follow.
func (c *Config) flags(flags string, rest []string) ([]string, error) {
	for i := range len(flags) {
		flag, value := flags[i], flags[i+1:]
		if option, ok := switches[flag]; ok {
			keyword, word, _ := strings.Cut(option, "=")
			c.Set(keyword, word)
			continue
		}
		if _, ok := valued[flag]; !ok {
			return nil, fmt.Errorf("ssh flag -%c is not supported", flag)
		}
		if value == "" && len(rest) == 0 {
			return nil, fmt.Errorf("ssh flag -%c needs a value", flag)
		}
		if value == "" {
			value, rest = rest[0], rest[1:]
		}
		return rest, c.flag(flag, value)
	}
	return rest, nil
}

func (c *Config) flag(flag byte, value string) error {
	switch flag {
	case 'o':
		return c.Option(value)
	case 'F':
		c.File = value
	default:
		c.Set(valued[flag], value)
	}
	return nil
}
