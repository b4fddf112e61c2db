package rank

import (
	"runtime"
	"slices"
	"strings"
	"sync"
)

// maxWorkers bounds memory, since each worker learns the vocabulary for itself.
const maxWorkers = 4

// load indexes the sources at the missing places, and fills those places in docs.
func load(sources []Source, missing []int, docs []document) []*batch {
	var batches []*batch
	var wg sync.WaitGroup
	for share := range slices.Chunk(missing, len(missing)/min(runtime.GOMAXPROCS(0), maxWorkers)+1) {
		b := &batch{terms: map[string]*termEntry{}, words: map[string][]occurrence{}}
		batches = append(batches, b)
		wg.Go(func() {
			for _, i := range share {
				if doc, err := sources[i].Load(); err == nil {
					docs[i] = document{id: sources[i].id(), lengths: b.add(i, doc)}
				}
			}
		})
	}
	wg.Wait()
	return batches
}

// batch is the part of an index that one worker builds.
type batch struct {
	terms map[string]*termEntry
	words map[string][]occurrence // so that a word is split and stemmed once
}

type termEntry struct {
	postingList
	pending counts // in the document being added
}

type occurrence struct {
	entry  *termEntry
	filler bool
}

// add indexes a document, and returns the lengths of its fields. Filler is kept only in names.
func (b *batch) add(place int, doc Doc) (lengths counts) {
	var seen []*termEntry
	for f, text := range [fieldCount]string{doc.Name, doc.Description, doc.Body} {
		for word := range words(text) {
			for _, o := range b.occurrences(word) {
				if o.filler && field(f) != nameField {
					continue
				}
				if o.entry.pending == (counts{}) {
					seen = append(seen, o.entry)
				}
				o.entry.pending[f]++
				lengths[f]++
			}
		}
	}
	for _, entry := range seen {
		entry.add(posting{place, entry.pending})
		entry.pending = counts{}
	}
	return lengths
}

func (b *batch) occurrences(word string) []occurrence {
	found, ok := b.words[word]
	if ok {
		return found
	}
	for _, t := range terms(word) {
		if b.terms[t.text] == nil {
			b.terms[t.text] = &termEntry{}
		}
		found = append(found, occurrence{b.terms[t.text], t.filler})
	}
	b.words[strings.Clone(word)] = found // a clone lets the document's text go
	return found
}
