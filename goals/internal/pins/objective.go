package pins

import (
	"path"
	"slices"
	"strings"

	"github.com/muse/muse/internal/text"
)

// The words by which an objective is read.
const (
	changeVerbs  = "fix edit change update modify rewrite refactor write create implement add extend repair correct improve port remove replace"
	behaviours   = "print output accept handle support use take read write parse sort reject greet show list skip ignore count convert"
	negations    = "not no never don't dont cannot can't mustn't shouldn't without avoid except unless"
	aboutPassing = "pass passes passing succeed succeeds green fail fails failing failure failures errors according reported"
	aboutTests   = "test tests check checks cases"
	references   = "described specified found expected what match as"
	clauseStarts = ", so until that which when while because but then such by"
	fillers      = "the a an new script file and"
)

// AsksToChange reports whether the objective plainly asks for a change to the file. In doubt it does not.
func AsksToChange(objective, path string) bool {
	var clause []string
	negated := false // from a negation to the end of its sentence
	for _, word := range append(words(objective), ".") {
		if word == "." || text.Among(word, clauseStarts) || text.Among(word, negations) {
			if !negated && clauseAsksToChange(clause, path) {
				return true
			}
			clause, negated = nil, word != "." && (negated || text.Among(word, negations))
		} else {
			clause = append(clause, word)
		}
	}
	return false
}

func clauseAsksToChange(clause []string, path string) bool {
	i := slices.IndexFunc(clause, func(word string) bool { return isNameOf(word, path) })
	if i < 0 || anyIn(clause, aboutPassing) {
		return false
	}
	before := slices.DeleteFunc(slices.Clone(clause[:i]), func(word string) bool { return text.Among(word, fillers) || strings.Contains(word, ".") })
	previous, after := before[max(len(before)-1, 0):], append(slices.Clone(clause[i+1:]), "", "")
	switch {
	case text.Among(after[0], aboutTests): // fix the greet.sh tests
		return false
	case anyIn(previous, "make"): // make greet.sh print
		return text.Among(after[0], behaviours)
	case anyIn(previous, "in to"): // fix the bug in greet.sh
		return anyIn(before, changeVerbs) && !anyIn(before, aboutTests) && !anyIn(before, references)
	}
	return anyIn(previous, changeVerbs) || text.Among(after[0], "should must") && text.Among(after[1], behaviours)
}

// words splits prose into lower-case words, with "." for the end of a sentence and "," for a pause.
func words(prose string) (list []string) {
	for field := range strings.FieldsSeq(strings.NewReplacer("’", "'", "\n\n", " . ", "\n-", " . ").Replace(strings.ToLower(prose))) {
		word := strings.TrimRight(field, ".,;:!?\"'`*)]”")
		end := field[len(word):]
		if word = strings.TrimLeft(word, "\"'`*([“@"); word != "" {
			list = append(list, word)
		}
		if strings.ContainsAny(end, ".;!?") {
			list = append(list, ".")
		} else if strings.ContainsAny(end, ",:") {
			list = append(list, ",")
		}
	}
	return list
}

// isNameOf reports whether one of the word and the file's path is the other's tail.
func isNameOf(word, name string) bool {
	word, name = "/"+path.Clean(word), "/"+strings.ToLower(path.Clean(name))
	return strings.HasSuffix(name, word) || strings.HasPrefix(word, "//") && strings.HasSuffix(word, name)
}

func anyIn(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return text.Among(word, list) })
}
