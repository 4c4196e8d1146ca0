package sshconfig

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var aliases = map[string]string{
	"challengeresponseauthentication": "kbdinteractiveauthentication",
	"pubkeyacceptedkeytypes":          "pubkeyacceptedalgorithms",
}

const (
	yesNo    = `yes|no`
	count    = `\d{1,9}`
	duration = `none|(\d{1,9}[smhdw]?)+|\d+ns`
)

// implemented maps each keyword that the ssh package acts on to the form of its
// value, as Word returns it. An empty form allows anything.
var implemented = map[string]*regexp.Regexp{
	"addressfamily": form(`any|inet6?`), "bindaddress": nil, "certificatefile": nil, "ciphers": nil,
	"clearallforwardings": form(yesNo), "connectionattempts": form(count), "connecttimeout": form(duration),
	"forwardagent": nil, "globalknownhostsfile": nil, "hashknownhosts": form(yesNo), "hostkeyalgorithms": nil,
	"hostkeyalias": nil, "hostname": nil, "identitiesonly": form(yesNo), "identityagent": nil, "identityfile": nil,
	"ignoreunknown": nil, "kbdinteractiveauthentication": form(yesNo), "kexalgorithms": nil, "macs": nil,
	"nohostauthenticationforlocalhost": form(yesNo), "passwordauthentication": form(yesNo), "port": form(count),
	"preferredauthentications": nil, "proxycommand": nil, "proxyjump": nil, "pubkeyacceptedalgorithms": nil,
	"pubkeyauthentication": form(`yes|no|unbound|host-bound`), "sendenv": nil, "serveralivecountmax": form(count),
	"serveraliveinterval": form(duration), "setenv": nil, "stricthostkeychecking": form(`yes|no|ask|accept-new`),
	"tag": nil, "user": nil, "userknownhostsfile": nil,
}

func form(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }

// inert keywords tune what drover does not have or does in its own way: a
// terminal, multiplexing, logging, prompts, and ways to log in that a server
// merely offers. None changes where a login goes or whom it trusts.
var inert = strings.Fields(`addkeystoagent batchmode canonicaldomains canonicalizefallbacklocal canonicalizemaxdots
	canonicalizepermittedcnames channeltimeout checkhostip cipher compression compressionlevel controlmaster controlpath
	controlpersist enableescapecommandline enablesshkeysign escapechar exitonforwardfailure fingerprinthash forwardx11
	forwardx11timeout forwardx11trusted gatewayports gssapiauthentication gssapidelegatecredentials gssapikexalgorithms
	gssapikeyexchange gssapitrustdns hostbasedacceptedalgorithms hostbasedauthentication hostbasedkeytypes ipqos
	kbdinteractivedevices localcommand loglevel logverbose numberofpasswordprompts obscurekeystroketiming
	permitremoteopen protocol rekeylimit requesttty rhostsrsaauthentication rsaauthentication securitykeyprovider
	streamlocalbindmask streamlocalbindunlink syslogfacility tcpkeepalive tunneldevice updatehostkeys usekeychain
	useroaming verifyhostkeydns visualhostkey warnweakcrypto xauthlocation`)

// refused maps each keyword that matters and is not implemented to the value, if any, that turns it off.
var refused = map[string]string{
	"bindinterface": "", "canonicalizehostname": "no", "casignaturealgorithms": "", "dynamicforward": "",
	"forkafterauthentication": "no", "knownhostscommand": "none", "localforward": "", "permitlocalcommand": "no",
	"pkcs11provider": "none", "proxyusefdpass": "no", "refuseconnection": "no", "remotecommand": "none", "remoteforward": "",
	"requiredrsasize": "1024", "revokedhostkeys": "none", "sessiontype": "default", "stdinnull": "no", "tunnel": "no",
}

func known(name string) bool {
	_, isImplemented := implemented[name]
	_, isRefused := refused[name]
	return isImplemented || isRefused || aliases[name] != "" || slices.Contains(inert, name)
}

func (c *Config) check() error {
	for _, name := range slices.Sorted(maps.Keys(c.values)) {
		s := c.values[name]
		off, isRefused := refused[name]
		switch form := implemented[name]; {
		case form != nil && !form.MatchString(c.Word(name)), name == "port" && (c.Port() < 1 || c.Port() > 65535):
			return fmt.Errorf("%sssh option %s cannot be %q", s.where, s.keyword, s.args[0])
		case !isRefused || c.Word(name) == off:
		case !strings.HasSuffix(name, "forward"):
			return fmt.Errorf("%sssh option %s is not supported", s.where, s.keyword)
		case c.Word("clearallforwardings") != "yes":
			return fmt.Errorf("%sssh option %s is not supported; ClearAllForwardings=yes connects without it", s.where, s.keyword)
		}
	}
	return nil
}

var durationPart = regexp.MustCompile(`(\d+)([a-z]*)`)

// Duration returns a time that Load has checked, or fallback. Beyond OpenSSH's units it takes "ns".
func (c *Config) Duration(keyword string, fallback time.Duration) (total time.Duration) {
	if !c.Has(keyword) {
		return fallback
	}
	units := map[string]time.Duration{
		"ns": 1, "": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour,
	}
	for _, part := range durationPart.FindAllStringSubmatch(c.Word(keyword), -1) {
		n, _ := strconv.ParseInt(part[1], 10, 64)
		total += time.Duration(n) * units[part[2]]
	}
	return total
}

// Algorithms applies keyword's list, which may add to defaults with "+", take
// from them with "-" or lead them with "^", and keeps what is among available.
func (c *Config) Algorithms(keyword string, defaults, available []string) ([]string, error) {
	list := c.Get(keyword)
	if list == "" {
		return defaults, nil
	}
	var named []string
	for pattern := range strings.SplitSeq(strings.TrimLeft(list, "+-^"), ",") {
		named = append(named, slices.DeleteFunc(slices.Clone(available), func(a string) bool { return !wildcard(pattern, a) })...)
	}
	others := slices.DeleteFunc(slices.Clone(defaults), func(a string) bool { return slices.Contains(named, a) })
	switch list[0] {
	case '+':
		named = append(others, named...)
	case '^':
		named = append(named, others...)
	case '-':
		named = others
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("ssh option %s=%s leaves no algorithm that is supported", c.values[keyword].keyword, list)
	}
	return named, nil
}
