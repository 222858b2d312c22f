package rank

import (
	"bytes"
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
)

// A block's score is a sum of features times weights, and is the logarithm of
// its odds of being the answer. docs/questions.md says how they were fitted.

// The features of a term, after one for each origin.
const (
	inNames  = int(origins) + iota // how often a file that has it declares a name with it
	isRare                         // these two flatten the curve of rarity,
	isCommon                       // which favours words that only a comment happens to use
	termTraits
)

// The fields in which a term can count for a block.
const (
	inText      = iota // by BM25
	inBlock            // at all
	inOwner            // in the name of its type
	inBranch           // in a condition
	inBestLine         // in the one line that fits best
	inBestLines        // in the few lines in a row that do
	inFile             // anywhere in the file, by BM25
	inFileName
	inFileNamePart // as cache is in cacheprovider.py
	inFolder
	fields
)

// The features of a block that belong to no one term.
const (
	isFunction  = iota
	isGuessed   // its name is one that the asker wrote
	nameCovered // the share of its name's words that were asked for
	isImports
	quotedShare
	logLines
	logBranches
	logFileLength
	logLanguageShare
	usedByBest // the best blocks use its name
	traits
)

// The features of a line, within its block.
const (
	ownHits = iota
	closeHits
	nearHits
	isComment
	isEmpty
	isHead
	isBranch
	afterBranch
	continues
	lineTraits
)

var (
	termWeights  = [termTraits]float64{1, 1, 0.85, 0.23, 0.2, 0.38, 0.15, 0.51, 0.45, 0.76, -0.36, 0.93}
	fieldWeights = [fields]float64{0.29, 0.13, 0.11, 0.07, 0.05, 0.05, 0.35, 0.16, 0.17, 0.31}
	traitWeights = [traits]float64{0.7, 1.24, 0.47, -0.58, -0.5, 0.09, 0.67, -0.33, 0.9, 0.78}
	lineWeights  = [lineTraits]float64{0.23, 0.11, 0.11, -1.73, -0.81, -1.16, 0.53, 0.28, -0.24}
	// These are set by hand, and logLanguageShare is lowered, because every answer in the training data was in production
	// code.
	kindWeights = [fileKinds]float64{dataFile: -1, sampleFile: -3.5, testFile: -5, proseFile: -4, generatedFile: -5, vendoredFile: -5}
)

// weigh sets each term's weight. Their sum grows slowly with the length of the
// question, since its words are far from independent.
func (u *query) weigh() {
	const rarest = 6
	asked := 0.0
	for j := range u.terms {
		t := &u.terms[j]
		// Scaled so that a word of one file weighs alike in a repository of any size.
		t.rarity = rarest * rarity(t.files, u.files) / rarity(min(1, u.files/4), u.files)
		if t.files > 0 && t.origin.isWord() {
			asked += t.rarity
		}
	}
	for j := range u.terms {
		t := &u.terms[j]
		var features [termTraits]float64
		features[t.origin] = 1
		if share := indicator(t.origin.isWord()) + 0.4*indicator(t.origin == relatedWord); share > 0 {
			features[inNames] = share * (t.naming + 0.3) / (t.files + 1.5)
			features[isRare] = share * t.rarity / rarest
			features[isCommon] = share / (t.rarity + 0.5)
		}
		t.rarity *= 4 / math.Sqrt(asked+4)
		t.weight = t.rarity * max(dot(features[:], termWeights[:]), 0.05)
	}
}

// A candidate is a block that may be the answer.
type candidate struct {
	*document
	block
	kind  fileKind
	hits  []hit
	score float64
	// probability is that of being the answer, and byLine shares it among the lines.
	probability float64
	byLine      []float64
}

const (
	// typicalBlock is the number of words in a block of average length.
	typicalBlock = 120
	// nearLines is how many lines in a row count as one place.
	nearLines = 8
)

// appendCandidates scores the blocks that have a hit. A file whose path alone fits is shown from its start.
func (d *document) appendCandidates(candidates []*candidate, z *tokenizer, u *query) []*candidate {
	hits := d.hits
	values := make([][fields]float64, len(u.terms))
	for i, b := range d.blocks {
		n := 0
		for n < len(hits) && int(hits[n].line) < b.end {
			n++
		}
		if n == 0 && (len(d.hits) > 0 || i > 2) {
			continue
		}
		c := &candidate{document: d, block: b, kind: d.kind, hits: hits[:n]}
		if hits = hits[n:]; d.lines[b.head].test {
			c.kind = max(c.kind, testFile)
		}
		own := c.traits(z, u)
		c.score = kindWeights[c.kind] + dot(own[:], traitWeights[:])
		c.measure(z, u, values)
		for j := range values {
			c.score += u.terms[j].weight * dot(values[j][:], fieldWeights[:])
		}
		candidates = append(candidates, c)
	}
	return candidates
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// measure sets values to each query term's score in each field, from 0 to about 1.
func (c *candidate) measure(z *tokenizer, u *query, values [][fields]float64) {
	for j := range values {
		values[j] = c.inPath[j]
		values[j][inFile] = c.presence(j)
	}
	for _, h := range c.hits {
		v := &values[h.index]
		v[inText]++
		v[inBlock] = 1
		v[inBranch] = max(v[inBranch], indicator(c.branches(int(h.line))))
	}
	length := float64(c.words[c.end]-c.words[c.first]) / typicalBlock
	for j := range values {
		values[j][inText] = saturate(values[j][inText], length, 0.6)
	}
	for _, h := range densest(u, c.hits, onOneLine) {
		values[h.index][inBestLine] = 1
	}
	for _, h := range densest(u, c.hits, onNearLines) {
		values[h.index][inBestLines] = 1
	}
	u.match(z, c.at(c.owner), func(_ token, index uint16) { values[index][inOwner] = 1 })
}

// measurePath returns the fields that follow from a file's path.
func measurePath(z *tokenizer, u *query, file string) [][fields]float64 {
	values := make([][fields]float64, len(u.terms))
	folder, name := path.Split(file)
	name = strings.TrimSuffix(name, path.Ext(name))
	u.match(z, []byte(folder), func(_ token, index uint16) { values[index][inFolder] = 1 })
	u.match(z, []byte(name), func(_ token, index uint16) { values[index][inFileName] = 1 })
	name = strings.ToLower(name)
	for j, t := range u.terms {
		values[j][inFileNamePart] = indicator(len(t.stem) >= 4 && strings.Contains(name, t.stem))
	}
	return values
}

func onOneLine(first, last hit) bool {
	return first.line == last.line && last.offset-first.offset < maxLine*2/3
}

func onNearLines(first, last hit) bool {
	return last.line-first.line < nearLines && last.offset-first.offset < nearLines*maxLine
}

// densest returns the run of hits, all near each other, whose distinct terms weigh the most.
func densest(u *query, hits []hit, near func(first, last hit) bool) (best []hit) {
	var counts [maxQueryTerms]int32
	var first int
	var weight, most float64
	for i, h := range hits {
		for ; !near(hits[first], h); first++ {
			if counts[hits[first].index]--; counts[hits[first].index] == 0 {
				weight -= u.terms[hits[first].index].weight
			}
		}
		if counts[h.index]++; counts[h.index] == 1 {
			weight += u.terms[h.index].weight
		}
		if weight > most+1e-9 {
			most, best = weight, hits[first:i+1]
		}
	}
	return best
}

func (c *candidate) traits(z *tokenizer, u *query) (own [traits]float64) {
	var code, imports, branches, quotes float64
	for i, l := range c.lines[c.first:c.end] {
		imports += indicator(l.kind == importLine)
		branches += indicator(c.branches(c.first + i))
		if l.kind == codeLine {
			code++
			quotes += indicator(l.indent == stringIndent || bytes.IndexByte(c.at(l.span), '"') >= 0)
		}
	}
	own[isFunction] = indicator(c.function && !c.short)
	own[isImports] = indicator(imports > code)
	own[quotedShare] = quotes / (code + 1)
	own[logLines] = math.Log1p(code)
	own[logBranches] = math.Log1p(branches)
	own[logFileLength] = math.Log(c.relativeLength + 0.1)
	own[logLanguageShare] = math.Log(c.languageShare + 0.15)
	last := int32(-1)
	for _, h := range c.hits {
		if !h.named || h.line == last {
			continue
		}
		last = h.line
		name := c.at(c.lines[h.line].name)
		var asked, all float64
		z.each(name, func(t token) { asked, all = asked+indicator(len(u.find(t.term)) > 0), all+1 })
		own[nameCovered] = max(own[nameCovered], asked/max(all, 1))
		own[isGuessed] = max(own[isGuessed], indicator(u.names[words.Fold(string(name))]))
	}
	return own
}

// order sorts candidates, best first, and gives them probabilities that add up to 1.
func order(candidates []*candidate) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	total := 0.0
	for _, c := range candidates {
		c.probability = math.Exp(c.score - candidates[0].score)
		total += c.probability
	}
	for _, c := range candidates {
		c.probability /= total
	}
}

// favourHelpers boosts the blocks that the best of the sorted candidates refer to by name. Code
// that contains a question's words often delegates the decision to a helper.
func favourHelpers(candidates []*candidate) {
	const best, shortestName, typicalLines = 12, 4, 30
	mentions := map[string]float64{}
	for _, b := range candidates[:min(len(candidates), best)] {
		seen := map[string]bool{string(b.name()): true}
		text := b.text[b.lines[b.head].start:b.lines[b.end-1].end]
		for i := 0; i < len(text); i++ {
			word := firstWord(text[i:])
			if i += len(word); len(word) >= shortestName && !seen[string(word)] {
				seen[string(word)] = true
				mentions[string(word)] += b.probability / math.Sqrt(1+float64(b.end-b.head)/typicalLines)
			}
		}
	}
	sameName := map[string]float64{}
	for _, c := range candidates {
		if mentions[string(c.name())] > 0 {
			sameName[string(c.name())]++
		}
	}
	for _, c := range candidates {
		if n := sameName[string(c.name())]; n > 0 {
			c.score += traitWeights[usedByBest] * math.Log1p(30*mentions[string(c.name())]/n)
		}
	}
}

// keepNamed sets a minimum probability for the functions that the question names, and for callees of the best
// block whose names have the question's words. Even if one answer is far ahead, the reader would look these up
// next.
func keepNamed(u *query, candidates []*candidate) {
	const named, called, maxSameName = 0.04, 0.02, 2
	if len(candidates) == 0 {
		return
	}
	best, z := candidates[0], newTokenizer(10, &u.initials)
	code := best.text[best.lines[best.head].start:best.lines[best.end-1].end]
	byName := map[string][]*candidate{}
	for _, c := range candidates {
		if c.function && !c.kind.secondary() && len(c.name()) > 0 {
			byName[string(c.name())] = append(byName[string(c.name())], c)
		}
	}
	for name, sameName := range byName {
		least := 0.0
		switch {
		case len(sameName) > maxSameName:
		case u.names[words.Fold(name)]:
			least = named
		case len(u.termsIn(z, []byte(name))) > 1 && words.Occurs(code, name):
			least = called
		}
		for _, c := range sameName {
			c.probability = max(c.probability, min(least/float64(len(sameName)), best.probability))
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.probability, a.probability) })
}

func (c *candidate) name() []byte { return c.at(c.lines[c.head].name) }

// shareAmongLines distributes the candidate's probability over its lines, in byLine.
func (c *candidate) shareAmongLines(u *query) {
	features := c.lineFeatures(u)
	c.byLine = make([]float64, len(features))
	for i := range features {
		c.byLine[i] = dot(features[i][:], lineWeights[:])
	}
	best, total := slices.Max(c.byLine), 0.0
	for i, score := range c.byLine {
		c.byLine[i] = math.Exp(score - best)
		total += c.byLine[i]
	}
	for i := range c.byLine {
		c.byLine[i] *= c.probability / total
	}
}

func (c *candidate) lineFeatures(u *query) [][lineTraits]float64 {
	features := make([][lineTraits]float64, c.end-c.first)
	counts := make([]float64, len(u.terms))
	for _, h := range c.hits {
		counts[h.index]++
	}
	for feature, reach := range [...]int{ownHits: 0, closeHits: 3, nearHits: 10} {
		covered := make([]int, len(u.terms)) // the first line that each term has not yet counted for
		for _, h := range c.hits {
			at := int(h.line) - c.first
			// A term that is all over the block says little of where in it to look.
			weight := u.terms[h.index].weight / math.Sqrt(math.Sqrt(counts[h.index]))
			end := min(at+reach+1, len(features))
			for i := max(at-(reach+1)/2, covered[h.index]); i < end; i++ {
				features[i][feature] += weight
			}
			covered[h.index] = end
		}
	}
	for i := range features {
		at := c.first + i
		l := &c.lines[at]
		features[i][isComment] = indicator(l.kind == commentLine)
		features[i][isEmpty] = indicator(l.end-l.start <= 3)
		features[i][isHead] = indicator(c.function && at <= c.head)
		features[i][isBranch] = indicator(c.branches(at))
		features[i][afterBranch] = indicator(i > 0 && c.branches(at-1))
		features[i][continues] = indicator(l.indent == stringIndent || l.kind == codeLine && c.text[l.end-1] == ',')
	}
	return features
}
