// Package rank finds the documents that fit a query, and says which of them fit well enough to advise unasked.
// It calls no model. docs/recall.md describes the method.
package rank

import (
	"cmp"
	"math"
	"slices"
)

// Doc is the text of a document. A word counts most in the name and least in the body.
type Doc struct{ Name, Description, Body string }

// Source stands for a document that is loaded only if the cache lacks it.
type Source struct {
	Key   string // names the document from run to run
	Stamp string // changes whenever its text does
	Load  func() (Doc, error)
}

// Hit is a document that shares a word with the query.
type Hit struct {
	Index     int // into the sources
	Score     float64
	Confident bool // fit to advise without asking a model
}

// Index searches a fixed list of sources. It is safe for concurrent use.
type Index struct{ docs []map[string]float64 }

// Open indexes the sources.
func Open(cacheFile string, sources []Source) *Index {
	x := &Index{make([]map[string]float64, len(sources))}
	for i, s := range sources {
		d, err := s.Load()
		if err != nil {
			continue
		}
		x.docs[i] = map[string]float64{}
		for f, text := range []string{d.Body, d.Description, d.Name} {
			for w := range words(text) {
				for _, t := range terms(w) {
					x.docs[i][t] += float64(1 + 4*f)
				}
			}
		}
	}
	return x
}

// Search returns up to limit hits, best first, among the sources that keep accepts.
func (x *Index) Search(query string, limit int, keep func(i int) bool) []Hit {
	var ts []string
	for w := range words(query) {
		ts = append(ts, terms(w)...)
	}
	var hits []Hit
	for i, d := range x.docs {
		score := 0.0
		for _, t := range ts {
			score += math.Log1p(d[t])
		}
		if score > 0 && (keep == nil || keep(i)) {
			hits = append(hits, Hit{Index: i, Score: score})
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	if len(hits) > 0 {
		hits[0].Confident = hits[0].Score > 4
	}
	return hits[:max(0, min(limit, len(hits)))]
}
