package skills

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	builtinPrefix = "builtin:"
	maxIDSize     = 255
)

// toID makes a name safe to type after a slash and to put in a prompt.
func toID(name string) string {
	id := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || !unicode.IsGraphic(r) || strings.ContainsRune("/\\<>\"`", r) {
			return '-'
		}
		return r
	}, norm.NFC.String(name))
	if strings.HasPrefix(strings.ToLower(id), builtinPrefix) {
		return strings.Replace(id, ":", "-", 1)
	}
	return id
}

// usableID reports whether a name can serve as an id just as it is.
func usableID(name string) bool {
	return strings.Trim(name, ".") != "" && len(name) <= maxIDSize && toID(name) == norm.NFC.String(name)
}

// foldID returns the form in which ids are compared.
func foldID(id string) string { return strings.ToLower(norm.NFC.String(id)) }

// digest returns n hexadecimal digits that stand for s.
func digest(s string, n int) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])[:n]
}
