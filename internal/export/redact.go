package export

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

const mask = "[REDACTED]"

// secretName matches the name of a variable or field that holds a secret.
const secretName = `(?:(?i:[\w.-]*(?:secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|signing|auth)[_-]?key)[\w.-]*|[\w.-]*token|[\w.-]*_pwd)|[A-Z\d_]*_(?:KEY|PASS))`

type patterns struct {
	secrets     []*regexp.Regexp // the first group, which may be empty, is kept
	secretField *regexp.Regexp
	jsonString  *regexp.Regexp // with the key before it, if it is a field's value
}

var compiled = sync.OnceValue(func() (p patterns) {
	for _, pattern := range []string{
		`()(?s:-----BEGIN [A-Z\d ]+-----.*?(?:-----END [A-Z\d ]+-----|$))`,
		`()(?:[ \t\d]*[A-Za-z\d+/=]+\r?\n)+[ \t\d]*-----END [A-Z\d ]+-----`, // long output may have lost the start of a block
		`((?i:authorization|cookie|x-api-key)["']?[ \t]*[:=][ \t]*["']?)[^\r\n"']+`,
		`(\bBearer )[\w.~+/=-]{8,}`,
		`(` + secretName + `["']?[ \t]*(?::=|=>|[:=])[ \t]*)(?:"[^"\n]*"|'[^'\n]*'|[^\s"',;&=][^\s"']*)`,
		`(--` + secretName + ` )[^\s-]\S*`,
		`(://)[^\s/:@]*:[^\s/@]+@`,
		`()\beyJ[\w-]{6,}\.[\w-]{2,}\.[\w-]*`, // JWTs
		`()\b(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abeprs]-[\w-]{10,}` +
			`|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|hf_\w{30,}|npm_[A-Za-z\d]{30,}|LLM[|_]\d+[|_][\w-]{10,})`,
	} {
		p.secrets = append(p.secrets, regexp.MustCompile(pattern))
	}
	const literal = `"(?:[^"\\]|\\.)*"`
	p.secretField = regexp.MustCompile(`^"(?:(?i:(?:proxy-)?authorization|cookie)|` + secretName + `)"`)
	p.jsonString = regexp.MustCompile(`(` + literal + `\s*:\s*)?(` + literal + `)`)
	return p
})

// redactJSON masks the secrets in each string of a JSON text, and leaves the text valid.
func redactJSON(source string) string {
	p := compiled()
	return p.jsonString.ReplaceAllStringFunc(source, func(match string) string {
		parts := p.jsonString.FindStringSubmatch(match)
		key, literal := parts[1], parts[2]
		var value string
		if json.Unmarshal([]byte(literal), &value) != nil {
			return match
		}
		clean := mask
		if !p.secretField.MatchString(key) {
			clean = redactText(value)
		}
		if clean == value {
			return match
		}
		return key + quote(clean)
	})
}

func redactText(s string) string {
	if strings.HasPrefix(s, "{") && json.Valid([]byte(s)) { // a call's arguments, whose escapes would hide a secret
		return redactJSON(s)
	}
	for _, secret := range compiled().secrets {
		s = secret.ReplaceAllString(s, "${1}"+mask)
	}
	return s
}
