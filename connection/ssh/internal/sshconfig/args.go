package sshconfig

import (
	"fmt"
	"maps"
	"strings"
)

var (
	// switches maps the flags without a value to the option that each stands for, if any.
	switches = map[byte]string{
		'4': "AddressFamily=inet", '6': "AddressFamily=inet6", 'A': "ForwardAgent=yes", 'a': "ForwardAgent=no", 'g': "GatewayPorts=yes",
		'2': "", 'C': "", 'K': "", 'k': "", 'M': "", 'n': "", 'q': "", 'T': "", 't': "", 'v': "", 'X': "", 'x': "", 'Y': "", 'y': "",
	}
	// valued maps the flags that take a value to their keywords, if they have any.
	valued = map[byte]string{
		'B': "BindInterface", 'b': "BindAddress", 'c': "Ciphers", 'D': "DynamicForward", 'I': "PKCS11Provider",
		'i': "IdentityFile", 'J': "ProxyJump", 'L': "LocalForward", 'l': "User", 'm': "MACs", 'P': "Tag", 'p': "Port",
		'R': "RemoteForward", 'E': "", 'e': "", 'F': "", 'o': "", 'S': "",
	}
)

// overriding are the flags that beat the arguments before them. Of the others, the first wins.
const overriding = "46AaBbcIm"

// arguments applies the arguments of one command line to a Config.
type arguments struct {
	*Config
	fixed map[string]setting // what was set before, and stays
}

// Args applies arguments of the ssh command, which must all be flags.
func (c *Config) Args(args []string) (err error) {
	a := arguments{c, maps.Clone(c.values)}
	for len(args) > 0 {
		flags, ok := strings.CutPrefix(args[0], "-")
		if !ok || flags == "" {
			return fmt.Errorf("ssh argument %q is not a flag", args[0])
		}
		if args, err = a.flags(flags, args[1:]); err != nil {
			return err
		}
	}
	return nil
}

// flags applies one word of flags, and returns what it leaves of the words that follow.
func (a arguments) flags(flags string, rest []string) ([]string, error) {
	for i := range len(flags) {
		flag, value := flags[i], flags[i+1:]
		if option, ok := switches[flag]; ok {
			keyword, word, _ := strings.Cut(option, "=")
			a.give(flag, keyword, word)
			continue
		}
		if _, ok := valued[flag]; !ok {
			return nil, Unsupportedf("ssh flag -%c is not supported", flag)
		}
		if value == "" && len(rest) == 0 {
			return nil, fmt.Errorf("ssh flag -%c needs a value", flag)
		}
		if value == "" {
			value, rest = rest[0], rest[1:]
		}
		switch flag {
		case 'o':
			return rest, a.Option(value)
		case 'F':
			a.File = value
		default:
			a.give(flag, valued[flag], value)
		}
		break
	}
	return rest, nil
}

func (a arguments) give(flag byte, keyword, value string) {
	if keyword == "" {
		return
	}
	name := strings.ToLower(keyword)
	if _, fixed := a.fixed[name]; !fixed && strings.IndexByte(overriding, flag) >= 0 {
		delete(a.values, name)
	}
	a.Set(keyword, value)
}
