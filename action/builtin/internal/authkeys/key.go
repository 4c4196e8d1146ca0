package authkeys

import (
	"slices"
	"strings"
)

// A key is a line of an authorized_keys file. Two lines are about the same key if their blobs are equal.
type key struct {
	options             []string
	kind, blob, comment string
}

// isKind reports whether word names one of OpenSSH's kinds of public key, or its certificate.
func isKind(word string) bool {
	if plain, certified := strings.CutSuffix(word, "-cert-v01@openssh.com"); certified {
		return isPlainKind(plain) || isPlainKind(plain+"@openssh.com")
	}
	return isPlainKind(word)
}

func isPlainKind(word string) bool {
	switch word {
	case "ssh-rsa", "rsa-sha2-256", "rsa-sha2-512", "ssh-dss", "ssh-ed25519", "ssh-xmss@openssh.com",
		"ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521",
		"sk-ssh-ed25519@openssh.com", "sk-ecdsa-sha2-nistp256@openssh.com", "webauthn-sk-ecdsa-sha2-nistp256@openssh.com":
		return true
	}
	return false
}

// parseKey reads a line, and reports whether it holds a key.
func parseKey(line string) (key, bool) {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") {
		return key{}, false
	}
	// The comment may hold stray quotes, so the split need not end outside a pair.
	words, _ := splitUnquoted(line, " \t")
	i := slices.IndexFunc(words, isKind)
	if i < 0 {
		return key{}, false
	}
	rest := strings.Fields(strings.Join(words[i+1:], " "))
	if len(rest) == 0 {
		return key{}, false
	}
	options, _ := splitUnquoted(strings.Join(words[:i], " "), ",")
	return key{options: options, kind: words[i], blob: rest[0], comment: strings.Join(rest[1:], " ")}, true
}

// splitUnquoted splits text at each separator outside double quotes, and drops empty
// parts. It reports whether all quotes are closed. As for sshd, \" is no quote.
func splitUnquoted(text, separators string) (parts []string, closed bool) {
	quoted := false
	start := 0
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], `\"`):
			i++
		case text[i] == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(separators, text[i]) >= 0:
			parts = append(parts, text[start:i])
			start = i + 1
		}
	}
	parts = append(parts, text[start:])
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" }), !quoted
}

// String returns the line without its end. As Ansible's does, it ends in a space if there is no comment.
func (k key) String() string {
	line := k.kind + " " + k.blob + " " + k.comment
	if len(k.options) == 0 {
		return line
	}
	return strings.Join(k.options, ",") + " " + line
}

// equal reports whether two lines say the same. Only among options of one name does the order count.
func (k key) equal(other key) bool {
	return k.kind == other.kind && k.blob == other.blob &&
		slices.Equal(strings.Fields(k.comment), strings.Fields(other.comment)) &&
		slices.Equal(byName(k.options), byName(other.options))
}

func byName(options []string) []string {
	return slices.SortedStableFunc(slices.Values(options), func(a, b string) int {
		first, _, _ := strings.Cut(a, "=")
		second, _, _ := strings.Cut(b, "=")
		return strings.Compare(first, second)
	})
}
