package skills

import (
	"hash/fnv"
	"math"
	"slices"
	"strings"
	"unicode"
)

const (
	alikeShare = 0.8 // of two descriptions' words
	bands      = 16  // of MinHash values; more would miss fewer pairs
	bandSize   = 3
	bucketSize = 8 // bounds the comparisons for one skill
)

// tooAlike reports each description that shares most of its words with an earlier one.
// It compares only those that MinHash puts in one bucket, so its time grows in line with their number.
func tooAlike(entries []*entry) []Diagnostic {
	var diagnostics []Diagnostic
	sets := make([][]uint64, len(entries))
	buckets := map[uint64][]int{}
	for i, e := range entries {
		if sets[i] = wordSet(e.purpose()); e.ShadowedBy != "" || len(sets[i]) == 0 {
			continue
		}
		var candidates []int
		for band := range uint64(bands) {
			key := bandKey(sets[i], band)
			candidates = append(candidates, buckets[key]...)
			if len(buckets[key]) < bucketSize {
				buckets[key] = append(buckets[key], i)
			}
		}
		if at := slices.IndexFunc(candidates, func(j int) bool { return share(sets[i], sets[j]) >= alikeShare }); at >= 0 {
			doc, _ := e.source.root.readDocument(e.Path, headSize) // only for the line
			diagnostics = append(diagnostics, warning("alike", e.Path, doc.Get("description").Line,
				"its description is too like that of "+entries[candidates[at]].ID+" to tell them apart", "say what sets each one apart"))
		}
	}
	return diagnostics
}

// wordSet returns the sorted hashes of the distinct words of s. Each Han character is a word.
func wordSet(s string) []uint64 {
	var spaced strings.Builder
	for _, r := range strings.ToLower(s) {
		switch {
		case unicode.Is(unicode.Han, r):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	var set []uint64
	for w := range strings.FieldsSeq(spaced.String()) {
		h := fnv.New64a()
		h.Write([]byte(w))
		set = append(set, h.Sum64())
	}
	slices.Sort(set)
	return slices.Compact(set)
}

func bandKey(set []uint64, band uint64) uint64 {
	key := band
	for row := range uint64(bandSize) {
		seed, least := scramble(1+band*bandSize+row), uint64(math.MaxUint64)
		for _, h := range set {
			least = min(least, scramble(h^seed))
		}
		key = scramble(key ^ least)
	}
	return key
}

func scramble(x uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	x *= golden
	return (x ^ x>>32) * golden
}

// share returns the part of two sets' words that both have.
func share(a, b []uint64) float64 {
	both := 0
	for _, h := range a {
		if _, found := slices.BinarySearch(b, h); found {
			both++
		}
	}
	return float64(both) / float64(len(a)+len(b)-both)
}
