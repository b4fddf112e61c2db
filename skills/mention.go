package skills

import (
	"regexp"
	"strings"
	"sync"

	"github.com/muse/muse/skills/internal/markup"
)

var mentionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w$\\])\$([\pL\d][\pL\pM\d_]*(?:[-:.@]+[\pL\pM\d_]+)*)`)
})

// Mentions returns the names that a prompt writes as $name, once each and in order. Code, amounts
// such as $1.50 and variables such as $PATH are not mentions. A name need not be that of a skill.
func Mentions(prompt string) []string {
	if !strings.Contains(prompt, "$") {
		return nil
	}
	var names []string
	seen := map[string]bool{}
	for _, match := range mentionPattern().FindAllStringSubmatch(markup.WithoutCode(prompt), -1) {
		name := match[1]
		first, _, _ := strings.Cut(name, ":")
		isVariable := first == strings.ToUpper(first) && first != strings.ToLower(first)
		isAmount := strings.Trim(name, "0123456789.-km") == "" && name[0] <= '9'
		if !isVariable && !isAmount && !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}
