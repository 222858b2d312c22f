package rank

import (
	"math"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/words"
)

// The most files, and bytes, that are read for one question.
const (
	maxDocuments = 60
	maxBytes     = 3 << 20
)

// A document is a file that may have the answer.
type document struct {
	file snapshot.File
	kind fileKind
	// postings and inPath have an entry for each term of the query.
	postings []uint8
	inPath   [][fields]float64
	// relativeLength is 1 for a file of average length.
	relativeLength float64
	// languageShare is the fraction of the repository's words in files with the same extension.
	languageShare float64
	score         float64

	layout
	hits []hit // in the order of the text
	// words has the number of words before each line, and one more entry for the end.
	words []int32
}

// A hit is an occurrence of one of a query's terms.
type hit struct {
	line, offset int32
	index        uint16 // index in query.terms
	named        bool   // it is in the name of a declaration
}

// saturate is BM25's curve of diminishing returns, from 0 to 1.
func saturate(count, relativeLength, lengthEffect float64) float64 {
	const k1 = 1.2
	return count / (count + k1*(1-lengthEffect+lengthEffect*relativeLength))
}

// A collection is every text file, with its postings for the terms of one query.
type collection struct {
	summaries []snapshot.Summary
	kinds     []fileKind
	postings  []uint8 // of each file in turn, for each term
	// length is the total number of words, and languages splits it by file extension.
	length    float64
	languages map[string]float64
}

// collect looks a query's terms up, and weighs them by their rarity.
func collect(u *query, summaries []snapshot.Summary) *collection {
	n := len(u.terms)
	c := &collection{summaries: summaries, kinds: make([]fileKind, len(summaries)), postings: make([]uint8, n*len(summaries)), languages: map[string]float64{}}
	for i, s := range summaries {
		terms := summary(s.Data)
		c.kinds[i] = kindOfFile(s.File.Path, terms.generated())
		share := c.kinds[i].share()
		u.files += share
		c.length += share * terms.length()
		c.languages[path.Ext(s.File.Path)] += share * terms.length()
		for j := range u.terms {
			t := &u.terms[j]
			if posting := terms.posting(t.term); posting != 0 && t.identifier == "" {
				c.postings[i*n+j] = posting
				t.files += share
				t.naming += share * indicator(posting&namedBit != 0)
			}
		}
	}
	c.length = max(c.length, 1)
	u.weigh()
	return c
}

// shortlist returns the files that fit a query best, by BM25F.
func (c *collection) shortlist(u *query, within string) []*document {
	const termScale, nameWeight, folderWeight = 1.5, 0.6, 0.4
	z, scope, n := newTokenizer(12, &u.initials), claim.Subject{Within: strings.TrimSuffix(within, "/")}, len(u.terms)
	weightIn := func(text string) (sum float64) {
		for _, index := range u.termsIn(z, []byte(text)) {
			sum += u.terms[index].weight
		}
		return sum
	}
	var best []*document
	var lastFolder string
	var inFolder float64
	for i, s := range c.summaries {
		if !scope.Covers(s.File.Path) {
			continue
		}
		folder, name := path.Split(s.File.Path)
		if folder != lastFolder {
			lastFolder, inFolder = folder, weightIn(folder)
		}
		d := document{file: *s.File, kind: c.kinds[i], postings: c.postings[i*n:][:n], relativeLength: summary(s.Data).length() * u.files / c.length}
		fit := folderWeight*inFolder + nameWeight*weightIn(strings.TrimSuffix(name, path.Ext(name)))
		for j, posting := range d.postings {
			if posting != 0 {
				fit += u.terms[j].weight * d.presence(j)
			}
		}
		d.score = termScale*fit + kindWeights[d.kind]
		if fit == 0 || len(best) == maxDocuments && d.score <= best[maxDocuments-1].score {
			continue
		}
		kept := d
		kept.languageShare = c.languages[path.Ext(name)] / c.length
		at := sort.Search(len(best), func(i int) bool { return best[i].score < kept.score })
		best = slices.Insert(best[:min(len(best), maxDocuments-1)], at, &kept)
	}
	// The best file is read whatever its size, and small files are read even once maxBytes is spent.
	room, kept := int64(maxBytes), best[:0]
	for _, d := range best {
		if d.file.Size <= room || len(kept) == 0 {
			room, kept = max(room-d.file.Size, maxBytes/30), append(kept, d)
		}
	}
	return kept
}

// presence says how much the file is about one of the query's terms.
func (d *document) presence(index int) float64 {
	posting := d.postings[index]
	value := saturate(decodeCount(posting), d.relativeLength, 0.4)
	if posting&namedBit != 0 {
		value += 0.3
	}
	return value
}

// termsIn returns the distinct indexes of the query's terms that occur in a name.
func (u *query) termsIn(z *tokenizer, name []byte) (indexes []uint16) {
	u.match(z, name, func(_ token, index uint16) {
		if !slices.Contains(indexes, index) {
			indexes = append(indexes, index)
		}
	})
	return indexes
}

// match visits each of the query's terms in a line, and returns the number of words there.
func (u *query) match(z *tokenizer, line []byte, visit func(t token, index uint16)) (count int32) {
	var previous term
	var start int // of the identifier
	z.each(line, func(t token) {
		if !t.joined {
			start = t.start
		}
		if count++; t.term != 0 {
			for _, index := range u.find(t.term) {
				if name := u.terms[index].identifier; name == "" || isIdentifier(line, start, t.end, name) {
					visit(t, index)
				}
			}
			for _, index := range u.find(pair(previous, t.term)) {
				visit(t, index)
			}
		}
		previous = t.term
	})
	return count
}

// isIdentifier reports whether line[start:end] is a whole identifier that equals name, ignoring case and
// separators.
func isIdentifier(line []byte, start, end int, name string) bool {
	if end < len(line) && isNameByte(line[end]) || end-start < len(name) || end-start > 2*len(name) {
		return false
	}
	return words.Fold(string(line[start:end])) == name
}

// scan finds the file's blocks and hits.
func (d *document) scan(z *tokenizer, u *query, text []byte) {
	d.read(text)
	d.inPath = measurePath(z, u, d.file.Path)
	d.words = make([]int32, len(d.lines)+1)
	for i := range d.lines {
		l := &d.lines[i]
		d.words[i+1] = d.words[i] + u.match(z, d.at(l.span), func(t token, index uint16) {
			d.hits = append(d.hits, hit{line: int32(i), offset: l.start + int32(t.start), index: index, named: l.names(t)})
		})
	}
}

// reweigh counts, in the files that were read, the terms that summaries lack:
// whole identifiers, and pairs of words outside identifiers and strings.
func reweigh(u *query, documents []*document) {
	// Extrapolate to the files that were not read, which contain these terms less often.
	unread := math.Sqrt(max(u.files/float64(max(len(documents), 1)), 1))
	counts := make([]uint32, len(u.terms))
	for _, d := range documents {
		clear(counts)
		for _, h := range d.hits {
			if !d.lines[h.line].test || counts[h.index] == 0 {
				counts[h.index]++
			}
		}
		for j, n := range counts {
			if t := &u.terms[j]; n > 0 && d.postings[j] == 0 {
				d.postings[j] = uint8(encodeCount(n))
				t.files = min(t.files+unread*d.kind.share(), u.files)
			}
		}
	}
	u.weigh()
}
