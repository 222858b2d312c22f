package rank

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/words"
)

// Limits on the diagnostic codes looked up for one question, and on the files read for each.
const (
	maxCodes     = 3
	maxCodeFiles = 16
)

// namesOfCodes returns the declared names that diagnostic codes in a question, such as F401, stand
// for. The function that enforces a rule seldom mentions its code, but tables and tests put the two
// on one line.
func namesOfCodes(snap *snapshot.Snapshot, summaries []snapshot.Summary, q Question) (names []string, err error) {
	z := newTokenizer(8, nil)
	codes := regexp.MustCompile(`\b[A-Z]{1,5}[0-9]{3,5}\b`).FindAllString(q.Text+" "+strings.Join(q.Words, " "), -1)
	slices.Sort(codes)
	codes = slices.Compact(codes)
	for _, code := range codes[:min(len(codes), maxCodes)] {
		beside := map[string]float64{}
		for _, s := range filesOfCode(z, summaries, code) {
			text, err := read(snap, nil, *s.File)
			if err != nil {
				return nil, err
			}
			for name, lines := range namesBeside(text, code) {
				beside[name] += math.Sqrt(lines)
			}
		}
		sorted := slices.SortedFunc(maps.Keys(beside), func(a, b string) int { return cmp.Or(cmp.Compare(beside[b], beside[a]), cmp.Compare(a, b)) })
		best, most := "", 0.0
		for _, name := range sorted[:min(len(sorted), 12)] {
			if score := beside[name] * rarityIfDeclared(z, summaries, name); score > most {
				best, most = name, score
			}
		}
		if best != "" {
			names = append(names, best)
		}
	}
	return names, nil
}

// filesOfCode returns some of the files that contain a diagnostic code, production code first.
func filesOfCode(z *tokenizer, summaries []snapshot.Summary, code string) (found []snapshot.Summary) {
	tokens := tokensOf(z, code)
	t := pair(tokens[0].term, tokens[1].term)
	for _, s := range summaries {
		if s.File.Size <= maxParsed && summary(s.Data).posting(t) != 0 {
			found = append(found, s)
		}
	}
	slices.SortStableFunc(found, func(a, b snapshot.Summary) int {
		return cmp.Compare(kindOfFile(a.File.Path, false), kindOfFile(b.File.Path, false))
	})
	return found[:min(len(found), maxCodeFiles)]
}

// namesBeside counts the multi-word identifiers that share a line with a diagnostic code.
func namesBeside(text []byte, code string) map[string]float64 {
	names := map[string]float64{}
	for line := range bytes.Lines(text) {
		if len(line) > maxHeader || !bytes.Contains(line, []byte(code)) {
			continue
		}
		for i := 0; i < len(line); i++ {
			name := string(firstWord(line[i:]))
			if i += len(name); !strings.ContainsAny(name, "0123456789") && len(slices.Collect(words.Split(name))) > 1 {
				names[name]++
			}
		}
	}
	return names
}

// rarityIfDeclared returns the rarity of a name of several words, or 0 if the program does not declare it.
func rarityIfDeclared(z *tokenizer, summaries []snapshot.Summary, name string) float64 {
	tokens := tokensOf(z, name)
	having, declared := 0.0, false
	for _, s := range summaries {
		found, named := len(tokens) > 1, true
		for i := 1; i < len(tokens) && found; i++ {
			posting := summary(s.Data).posting(pair(tokens[i-1].term, tokens[i].term))
			found, named = posting != 0, named && posting&namedBit != 0
		}
		if found {
			having++
			declared = declared || named && kindOfFile(s.File.Path, false) == codeFile
		}
	}
	return indicator(declared) * rarity(having, float64(len(summaries)))
}
