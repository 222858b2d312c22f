package storetest

import (
	"fmt"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
)

// finding returns an answer that cites one declaration of a file that is named after it.
func finding(repository, question, answer, symbol string) store.FindingEntry {
	f := &certificate.FindingRecord{
		Repository: repository, Subject: claim.Subject{Kind: claim.Behavior, Name: question}, Answer: answer,
		Pins:     []certificate.Pin{{Ref: claim.Ref{Path: symbol + ".go", Symbol: symbol}, Digest: storefixture.Sum(symbol), Offset: 2, Note: "a note"}},
		Unproved: []string{"flow[1]: a link"},
	}
	return store.FindingEntry{ID: f.ID(), Finding: f, Request: storefixture.Sum(question), Worker: "submit", Tokens: 7, At: later(-1)}
}

func (s *suite) keep(entries ...store.FindingEntry) {
	s.t.Helper()
	for _, entry := range entries {
		s.NoError(s.a.PutFinding(s.t.Context(), entry))
	}
}

// answers returns those of the findings that a read gives through both handles, each of which has just read candidates.
func (s *suite) answers(read func(store.ClaimStore) ([]*store.FindingEntry, error)) (answers []string) {
	s.t.Helper()
	s.candidates(here, "any")
	for _, entry := range both(s, read) {
		answers = append(answers, entry.Finding.Answer)
	}
	return answers
}

func (s *suite) about(key string) []string {
	s.t.Helper()
	return s.answers(func(h store.ClaimStore) ([]*store.FindingEntry, error) {
		return h.FindingsAbout(s.t.Context(), here, key)
	})
}

func testFindings(s *suite) {
	ctx := s.t.Context()
	s.Empty(s.about("load"))
	first := finding(here, "Which file wins?", "the first", "Env.Load")
	s.keep(first, finding(elsewhere, "Which file wins?", "none", "Env.Load"))
	stored := both(s, func(h store.ClaimStore) (*store.FindingEntry, error) { return h.Finding(ctx, here, first.ID.Short()) })
	first.Revision = stored.Revision
	s.Equal(first, *stored)
	s.Equal([]string{"the first"}, s.about("load"))
	s.Equal([]string{"the first"}, s.about("which file wins"))

	newer := finding(here, "which  file wins", "the last", "Merge")
	s.keep(newer)
	s.Empty(s.about("load"), "a newer answer replaces the older, with its citations")
	s.Equal([]string{"the last"}, s.about("merge"))
	_, err := s.b.Finding(ctx, here, first.ID.Short())
	s.ErrorIs(err, store.ErrNotFound)
	s.Equal(1, s.stats(here).Findings)

	s.NoError(s.a.ForgetFinding(ctx, newer.ID))
	s.Empty(s.about("merge"))
	s.Equal([2]int{0, 1}, [2]int{s.stats(here).Findings, s.stats(elsewhere).Findings})
}

func testFindingsLike(s *suite) {
	s.keep(finding(here, "how are retries bounded", "by a counter", "Do"), finding(here, "how is it logged", "to a file", "Log"))
	for i := range 20 {
		s.keep(finding(here, fmt.Sprint("how are widgets drawn ", i), "with a pen", "Draw"))
	}
	like := func(text string, limit int, paths ...string) []string {
		return s.answers(func(h store.ClaimStore) ([]*store.FindingEntry, error) {
			return h.FindingsLike(s.t.Context(), here, text, paths, limit)
		})
	}
	s.Equal([]string{"by a counter"}, like("how are they retrying", 1), "the rare word outweighs the common ones")
	s.Equal([]string{"to a file"}, like("unheard", 1, "Log.go"))
	s.Len(like("unheard", 5), 5)
}

func testListFindings(s *suite) {
	s.keep(finding(here, "first question", "Alpha", "One"), finding(here, "second question", "beta", "Two"), finding(here, "third", "ALPHA too", "Three"))
	list := func(query store.Query) (answers []string, last uint64, total int) {
		page, total, err := s.b.ListFindings(s.t.Context(), here, query)
		s.NoError(err)
		for _, entry := range page {
			answers, last = append(answers, entry.Finding.Answer), entry.Revision
		}
		return answers, last, total
	}
	answers, last, total := list(store.Query{Limit: 2})
	s.Equal([]any{[]string{"ALPHA too", "beta"}, 3}, []any{answers, total})
	answers, _, total = list(store.Query{Limit: 2, Before: last})
	s.Equal([]any{[]string{"Alpha"}, 3}, []any{answers, total})
	answers, _, total = list(store.Query{Limit: 9, Words: []string{"alpha", "ONE.go"}})
	s.Equal([]any{[]string{"Alpha"}, 1}, []any{answers, total})
}

func testCollectFindings(s *suite) {
	used := finding(here, "in use", "stays", "Load")
	s.keep(used, finding(here, "unused", "goes", "Load"))
	s.Len(s.about("load"), 2)
	s.NoError(s.a.Count(s.t.Context(), store.Tally{Repository: here, At: later(2), Findings: []certificate.FindingID{used.ID}}))
	s.Equal(store.Collected{Findings: 1}, s.collect(later(1)))
	s.Equal([]string{"stays"}, s.about("load"))
}
