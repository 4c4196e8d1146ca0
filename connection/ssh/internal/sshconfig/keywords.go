package sshconfig

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/safety/typo"
)

// aliases maps old names, and those of distributions' builds, to today's.
var aliases = map[string]string{
	"challengeresponseauthentication": "kbdinteractiveauthentication",
	"dsaauthentication":               "pubkeyauthentication",
	"identityfile2":                   "identityfile",
	"protocolkeepalives":              "serveraliveinterval",
	"pubkeyacceptedkeytypes":          "pubkeyacceptedalgorithms",
	"rsaminsize":                      "requiredrsasize",
	"setuptimeout":                    "serveraliveinterval",
	"skeyauthentication":              "kbdinteractiveauthentication",
	"smartcarddevice":                 "pkcs11provider",
	"tisauthentication":               "kbdinteractiveauthentication",
}

var (
	yesNo    = form(`yes|no`)
	count    = form(`\+?\d{1,10}`)
	duration = form(`none|(\d{1,10}(\.\d+)?[smhdw]?)+|\d+ns`)
)

func form(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }

// implemented maps each keyword that the ssh package acts on to the form of its
// value, as Word returns it. An empty form allows anything.
var implemented = map[string]*regexp.Regexp{
	// Where a login goes.
	"addressfamily": form(`any|inet6?`), "bindaddress": nil, "bindinterface": nil, "canonicaldomains": nil,
	"canonicalizefallbacklocal": yesNo, "canonicalizehostname": form(`yes|no|always`), "canonicalizemaxdots": count,
	"canonicalizepermittedcnames": nil, "hostname": nil, "ignoreunknown": nil, "port": nil, "proxycommand": nil,
	"proxyjump": nil, "proxyusefdpass": yesNo, "tag": nil, "user": nil,
	// How it proves itself.
	"certificatefile": nil, "identitiesonly": yesNo, "identityagent": nil, "identityfile": nil,
	"kbdinteractiveauthentication": yesNo, "passwordauthentication": yesNo, "preferredauthentications": nil,
	"pubkeyauthentication": form(`yes|no|unbound|host-bound`),
	// Whom it trusts.
	"fingerprinthash": form(`md5|sha(1|256|384|512)`), "globalknownhostsfile": nil, "hashknownhosts": yesNo, "hostkeyalias": nil,
	"knownhostscommand": nil, "nohostauthenticationforlocalhost": yesNo, "revokedhostkeys": nil,
	"stricthostkeychecking": form(`yes|no|ask|accept-new`), "userknownhostsfile": nil,
	// Algorithms.
	"casignaturealgorithms": nil, "ciphers": nil, "hostkeyalgorithms": nil, "kexalgorithms": nil, "macs": nil,
	"pubkeyacceptedalgorithms": nil, "requiredrsasize": count,
	// Time.
	"connectionattempts": count, "connecttimeout": duration, "serveralivecountmax": count, "serveraliveinterval": duration,
	// What goes with it.
	"clearallforwardings": yesNo, "dynamicforward": nil, "exitonforwardfailure": yesNo, "forwardagent": nil,
	"gatewayports": yesNo, "localforward": nil, "remoteforward": nil, "sendenv": nil, "setenv": nil,
}

// inert keywords tune what drover does not have or does in its own way: a terminal,
// multiplexing, logging, prompts, and ways to log in that a server merely offers. Some
// are obsolete, or known only to one vendor's build. None makes a login go elsewhere or trust more.
var inert = strings.Fields(`addkeystoagent afstokenpassing applemultipath batchmode channeltimeout checkhostip cipher
	compression compressionlevel controlmaster controlpath controlpersist enableescapecommandline enablesshkeysign
	escapechar fallbacktorsh forkafterauthentication forwardx11 forwardx11timeout forwardx11trusted globalknownhostsfile2
	gssapiauthentication gssapiclientidentity gssapidelegatecredentials gssapikexalgorithms gssapikeyexchange
	gssapirenewalforcesrekey gssapiserveridentity gssapitrustdns hostbasedacceptedalgorithms hostbasedauthentication
	hostbasedkeytypes ipqos kbdinteractivedevices keepalive kerberosauthentication kerberostgtpassing localcommand loglevel
	logverbose nohostauthenticationforproxycommand numberofpasswordprompts obscurekeystroketiming permitlocalcommand
	permitremoteopen pkcs11provider protocol rekeylimit requesttty rhostsauthentication rhostsrsaauthentication
	rsaauthentication securitykeyprovider stdinnull streamlocalbindmask streamlocalbindunlink syslogfacility tcpkeepalive
	tunneldevice updatehostkeys useblacklistedkeys usekeychain useprivilegedport userknownhostsfile2 useroaming usersh
	verifyhostkeydns versionaddendum visualhostkey warnweakcrypto xauthlocation`)

// refused maps each keyword with which ssh would run no command either to the value that turns it off.
var refused = map[string]string{"refuseconnection": "", "remotecommand": "none", "sessiontype": "default"}

// misspelt returns the implemented option that name is nearly, or "". To pass over such a
// name, as one of a vendor's is passed over, could send a login by another route.
func misspelt(name string) string {
	for _, option := range slices.Sorted(maps.Keys(implemented)) {
		if typo.Distance(name, option) <= min(len(option)/4, 2) {
			return option
		}
	}
	return ""
}

func known(name string) bool {
	_, isImplemented := implemented[name]
	_, isRefused := refused[name]
	return isImplemented || isRefused || name == "tunnel" || slices.Contains(inert, name)
}

func (c *Config) check() error {
	for _, name := range slices.Sorted(maps.Keys(c.values)) {
		s := c.values[name]
		off, isRefused := refused[name]
		switch form := implemented[name]; {
		case form != nil && !form.MatchString(c.Word(name)), name == "port" && c.Port() == 0:
			return fmt.Errorf("%sssh option %s cannot be %q", s.where, s.keyword, s.args[0])
		case isRefused && c.Word(name) != off:
			return fmt.Errorf("%sssh option %s is not supported, since tasks need to run their own commands", s.where, s.keyword)
		case name == "tunnel" && s.where == "" && c.Enabled(name):
			return Unsupportedf("ssh option %s is not supported", s.keyword)
		}
	}
	c.warnOfSurprises()
	return nil
}

// warnOfSurprises names what is passed over though a task may count on it.
func (c *Config) warnOfSurprises() {
	if c.Has("remoteforward") && !c.Enabled("clearallforwardings") {
		c.warn("%sRemoteForward is not opened; a task that needs it can have it by the flag -R", c.values["remoteforward"].where)
	}
	if c.Enabled("permitlocalcommand") && c.Names("localcommand") {
		c.warn("%sLocalCommand is not run", c.values["localcommand"].where)
	}
}

// An UnsupportedError names something that OpenSSH's own client may well be able to do.
type UnsupportedError struct{ error }

func (e UnsupportedError) Unwrap() error { return e.error }

// Unsupportedf returns an [UnsupportedError].
func Unsupportedf(format string, args ...any) error {
	return UnsupportedError{fmt.Errorf(format, args...)}
}
