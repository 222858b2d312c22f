package rank

import (
	_ "embed" // for the synonyms
	"math"
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
)

// stopWords are searched for only beside their neighbours, or as part of an identifier.
const stopWords = "a about after again all also am an and another any anything are as at be because been before being both but by " +
	"can cannot come comes could did didn do does doesn don each either else even ever every for from get gets give given gives go goes got " +
	"had happen happens has have having how however i if in instead into is isn it its itself just like made make makes may me might more my " +
	"no nor not nothing now of on one only onto or other our out over own rather re really s same seems several shall should since so some " +
	"something still such t than that the their them then there these they this those though through to together too two under until up upon us " +
	"use used uses using ve very via was way we were what when whenever where whether which while who whose why will with within without won " +
	"would yet you your decide decides determine determines code fix fixes fixed bug wrong wrongly correctly incorrectly properly"

// synonyms has, on each line, words that programmers use for one thing.
//
//go:embed synonyms.txt
var synonyms string

// An origin says how a term came to be in a query.
type origin uint8

const (
	askedWord   origin = iota
	askedName          // a word of an identifier, an option, a path or a quotation in the question
	guessedWord        // a word of one of the asker's guesses
	relatedWord        // a synonym, an abbreviation, or two words written as one
	askedPair
	namedPair
	guessedPair
	askedIdentifier // a whole identifier of the question, in any style
	guessedIdentifier
	origins
)

func (o origin) isWord() bool { return o < relatedWord }

type queryTerm struct {
	term   term
	origin origin
	// text is the word as it was typed. A pair has none.
	text, stem string
	// identifier, if set, is a folded identifier: the term counts only as its last word.
	identifier string
	// files is the term's document frequency, from which rarity and weight are computed.
	files float64
	// naming is the number of those files that have it in a declaration's name.
	naming         float64
	rarity, weight float64
}

// A query is a question as weighted terms. One term may be there from several origins.
type query struct {
	terms []queryTerm
	// indexes maps each term to its indexes in terms.
	indexes map[term][]uint16
	// filter rules out most other terms faster than places would.
	filter   [1 << 12]bool
	initials initials
	// names has the identifiers of the question and the guesses, folded.
	names map[string]bool
	// files is the size of the collection that is searched.
	files float64
}

// maxQueryTerms bounds the work that a question pasted from a log can cause.
const maxQueryTerms = 400

func newQuery(q Question) *query {
	u := &query{indexes: map[term][]uint16{}, names: map[string]bool{}}
	z := newTokenizer(8, nil)
	for _, guess := range q.Words {
		u.addGuess(z, guess)
	}
	text := strings.Join(strings.Fields(q.Text), " ")
	tokens := tokensOf(z, text)
	exact := u.markNames(z, text, tokens)
	for i, t := range tokens {
		word, from := text[t.start:t.end], askedWord
		if exact[i] {
			from = askedName
		}
		u.addWord(word, t.term, from)
		if i == 0 {
			continue
		}
		before := text[tokens[i-1].start:tokens[i-1].end]
		if exact[i] && exact[i-1] {
			u.add(pair(tokens[i-1].term, t.term), namedPair, "")
		} else if !isStopWord(word) || !isStopWord(before) {
			u.add(pair(tokens[i-1].term, t.term), askedPair, "")
		}
	}
	u.addRelated(text, tokens)
	return u
}

func tokensOf(z *tokenizer, text string) (tokens []token) {
	z.each([]byte(text), func(t token) { tokens = append(tokens, t) })
	return tokens
}

func isStopWord(word string) bool {
	return len(word) < 2 || words.In(strings.ToLower(word), stopWords)
}

func (u *query) addGuess(z *tokenizer, guess string) {
	tokens := tokensOf(z, guess)
	for i, t := range tokens {
		word := guess[t.start:t.end]
		if u.addWord(word, t.term, guessedWord); len(tokens) == 1 && len(word) > 1 {
			u.add(t.term, guessedWord, word) // an explicit guess counts even if it is a stop word
		}
		if i > 0 {
			u.add(pair(tokens[i-1].term, t.term), guessedPair, "")
		}
	}
	u.addName(z, guess, guessedIdentifier)
}

func (u *query) addName(z *tokenizer, name string, from origin) {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune(".:/#(", r) }) {
		folded, tokens := words.Fold(part), tokensOf(z, part)
		if len(folded) < 2 || len(tokens) == 0 || u.names[folded] || len(u.terms) == maxQueryTerms {
			continue
		}
		u.names[folded] = true
		u.append(queryTerm{term: tokens[len(tokens)-1].term, origin: from, identifier: folded})
	}
}

// markNames reports which tokens are probably copied from the source: those in quotes, and those of a
// word with punctuation or a change of case inside it.
func (u *query) markNames(z *tokenizer, text string, tokens []token) []bool {
	exact := make([]bool, len(tokens))
	for first := 0; first < len(tokens); {
		end := first + 1
		for end < len(tokens) && !strings.Contains(text[tokens[end-1].end:tokens[end].start], " ") {
			end++
		}
		start, stop := tokens[first].start, tokens[end-1].end
		name := end-first > 1 && !strings.ContainsAny(text[start:stop], "'’") || strings.HasSuffix(text[:start], "--") ||
			strings.HasPrefix(text[stop:], "(") || strings.HasPrefix(text[stop:], "`")
		if name {
			u.addName(z, text[start:stop], askedIdentifier)
		}
		for ; first < end; first++ {
			exact[first] = name || strings.Count(text[:start], `"`)%2 == 1 || strings.Count(text[:start], "`")%2 == 1
		}
	}
	return exact
}

func (u *query) addWord(word string, t term, from origin) {
	if len(word) > 1 {
		u.initials[initialsOf(word[0], word[1])] = true
	}
	if !isStopWord(word) {
		u.add(t, from, word)
	}
}

func (u *query) add(t term, from origin, text string) {
	repeated := slices.ContainsFunc(u.indexes[t], func(i uint16) bool { return u.terms[i].origin == from || from == relatedWord })
	if repeated || len(u.terms) == maxQueryTerms {
		return
	}
	u.append(queryTerm{term: t, origin: from, text: text, stem: strings.TrimSuffix(stem(text), "i")})
}

func (u *query) append(t queryTerm) {
	u.indexes[t.term] = append(u.indexes[t.term], uint16(len(u.terms)))
	u.terms = append(u.terms, t)
	u.filter[uint32(t.term)%uint32(len(u.filter))] = true
}

// addRelated adds what the source may say in place of the question's words.
func (u *query) addRelated(text string, tokens []token) {
	add := func(word string) { u.addWord(word, termOf(stem(word)), relatedWord) }
	for i, t := range tokens {
		word := strings.ToLower(text[t.start:t.end])
		if i > 0 && !isStopWord(text[tokens[i-1].start:tokens[i-1].end]) {
			add(stem(text[tokens[i-1].start:tokens[i-1].end]) + word)
		}
		if !isStopWord(word) {
			for _, other := range synonymsOf(word) {
				add(other)
			}
		}
	}
}

func synonymsOf(word string) (others []string) {
	own := stem(word)
	for group := range strings.Lines(synonyms) {
		if !strings.Contains(group, own[:max(len(own)-1, 1)]) {
			continue
		}
		members := strings.Fields(group)
		if slices.ContainsFunc(members, func(m string) bool { return m[0] == own[0] && stem(m) == own }) {
			others = append(others, members...)
		}
	}
	return others
}

// find returns the indexes of a term in the query.
func (u *query) find(t term) []uint16 {
	if !u.filter[uint32(t)%uint32(len(u.filter))] {
		return nil
	}
	return u.indexes[t]
}

// usable reports whether there is anything to search for.
func (u *query) usable() bool {
	return slices.ContainsFunc(u.terms, func(t queryTerm) bool { return t.origin != askedPair && t.origin != relatedWord })
}

// rarity is BM25's inverse document frequency.
func rarity(having, all float64) float64 {
	return math.Log(1 + (all-having+0.5)/(having+0.5))
}
