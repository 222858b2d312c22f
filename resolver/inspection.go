package resolver

import (
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

// A Filter selects stored artifacts to browse.
type Filter struct {
	// Text is the start of an ID, or words that are each in the subject or in a citation.
	Text string
	// Type is empty for all types. With Fresh or Stale, only those that are so now are wanted.
	Type         claim.Predicate
	Fresh, Stale bool
	// Offset is how many of the latest to pass over.
	Offset, Limit int
}

// A Page is some of the stored artifacts, or of the stored findings, the latest first.
type Page struct {
	Artifacts []Inspection    `json:"artifacts,omitzero"`
	Findings  []StoredFinding `json:"findings,omitzero"`
	// Total counts those on all pages, where they are counted. If Partial is set, only the latest 1,000 matches were considered.
	Total   int  `json:"total"`
	Partial bool `json:"partial,omitempty"`
	// Next is the Before of the query for the next page, or 0 if there is none.
	Next uint64 `json:"next,omitempty"`
}

// An Inspection is a stored artifact as it is now, part by part, for a person to read.
// It is no answer to a need: it shows what is stale too.
type Inspection struct {
	Candidate
	Parts        []Part   `json:"parts"`
	OtherWriters []Writer `json:"other_writers,omitempty"`
	Gaps         []string `json:"gaps,omitempty"`
	// Conflict says how fresh evidence contradicts this, so that neither is served.
	Conflict string `json:"conflict,omitempty"`
	// Reusable counts the claims of a stale artifact that may be served alone.
	Reusable int `json:"reusable"`
	// Shadow says that they are not served, since their kind is not promoted.
	Shadow bool `json:"shadow"`
}

// A Part is one location, step or test of an [Inspection]. It has today's lines only if it is still true, or is untouched.
type Part struct {
	Evidence
	Holds bool `json:"holds"`
	// Untouched is set for a step that is stale only because its flow is: its own code is as it was, and another step's is not.
	Untouched bool `json:"untouched,omitempty"`
	// Changes says what has changed of all that it depends on.
	Changes []string `json:"changes,omitempty"`
}

// An Explanation says what the cache would do for a need, and why.
type Explanation struct {
	Subject    claim.Subject `json:"subject"`
	Resolution Resolution    `json:"resolution"`
	Reason     string        `json:"reason,omitempty"`
	// Meanings has a name for each meaning of an ambiguous subject.
	Meanings []string `json:"meanings,omitempty"`
	// Candidates has each stored artifact, by its fresh certificate or else its latest.
	Candidates []Candidate `json:"candidates"`
}

// A Candidate is a stored artifact, and whether it is still true.
type Candidate struct {
	ID      string          `json:"id"`
	Type    claim.Predicate `json:"type"`
	Subject claim.Subject   `json:"subject"`
	World   claim.World     `json:"world"`
	Cites   []claim.Ref     `json:"cites"`
	Fresh   bool            `json:"fresh"`
	// Reason says why it is not fresh.
	Reason    string                `json:"reason,omitempty"`
	Freshness certificate.Freshness `json:"freshness"`
	// FreshClaims counts the claims that are still true, out of one for each citation.
	FreshClaims int  `json:"fresh_claims"`
	Selected    bool `json:"selected,omitempty"`
	// Answer is that of a finding, if it is fresh. It is not verified.
	Answer       string       `json:"answer,omitempty"`
	Workers      []string     `json:"workers"`
	Dependencies []Dependency `json:"dependencies,omitempty"`
}

// A Dependency is one thing that a candidate depends on.
type Dependency struct {
	On string `json:"on"`
	// Change is empty if it is unchanged.
	Change string `json:"change,omitempty"`
}

// A StoredFinding is a finding as it is now, for a person to read. Unless it is fresh, its answer is withheld.
type StoredFinding struct {
	Finding
	Fresh bool `json:"fresh"`
	// Reason says why it is not fresh. Changed has, for each citation, how it has changed, or "".
	Reason  string    `json:"reason,omitempty"`
	Changed []string  `json:"changed"`
	Worker  string    `json:"worker"`
	Kept    time.Time `json:"kept"`
}

// A Day is how the repository's evidence was used on one day, in UTC.
type Day struct {
	Start time.Time `json:"start"`
	Hits  int64     `json:"hits"`
	// Misses counts every lookup that was not a hit.
	Misses int64 `json:"misses"`
	// Answered counts those of the misses that a finding answered, and Stale those whose evidence had gone stale.
	Answered    int64 `json:"answered"`
	Stale       int64 `json:"stale"`
	TokensSaved int64 `json:"tokens_saved"`
}

// Stats sums up what is stored for the repository, and how it has been used.
type Stats struct {
	Repository string `json:"repository"`
	store.Stats
	// Hits counts the needs that stored evidence alone satisfied, out of Lookups.
	Hits        int64                `json:"hits"`
	Lookups     int64                `json:"lookups"`
	Resolutions map[Resolution]int64 `json:"resolutions"`
	// Shadow counts what promoted claims would have given instead.
	Shadow     map[Resolution]int64 `json:"shadow"`
	WorkerRuns int64                `json:"worker_runs"`
	// TokensSaved is what the attempts behind reused evidence recorded. Nothing is estimated.
	TokensSaved int64 `json:"tokens_saved"`
	// Promotions are those in force.
	Promotions []store.Promotion `json:"promotions"`
}
