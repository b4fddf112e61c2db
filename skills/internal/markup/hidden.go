package markup

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Hidden is a character that a model reads and a reviewer does not see.
type Hidden struct {
	Rune rune
	Line int // from 1
}

// HiddenRunes returns the first hidden character of each line of decoded text.
// The joiners and selectors that emoji and many scripts need do not count.
func HiddenRunes(text string) []Hidden {
	var found []Hidden
	number := 0
	for line := range strings.Lines(text) {
		number++
		previous := ' '
		for i, r := range line {
			if hidden(previous, r, line[i:]) {
				found = append(found, Hidden{r, number})
				break
			}
			previous = r
		}
	}
	return found
}

func hidden(previous, r rune, rest string) bool {
	switch {
	case r < utf8.RuneSelf:
		return unicode.IsControl(r) && !unicode.IsSpace(r)
	case r == '\u200c' || r == '\u200d':
		return previous < utf8.RuneSelf || unicode.Is(unicode.Join_Control, previous)
	case unicode.Is(unicode.Variation_Selector, r):
		keycap := strings.HasPrefix(rest, "\ufe0f\u20e3")
		return previous < utf8.RuneSelf && !keycap || unicode.Is(unicode.Variation_Selector, previous)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point)
}
