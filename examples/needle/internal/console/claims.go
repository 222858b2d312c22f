package console

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

// examinedPerPage is how many artifacts one page looks through for claims that are still true.
const examinedPerPage = 100

const day = 24 * time.Hour

type claimsPage struct {
	resolver.Page
	store.Query
	Stats *resolver.Stats
	Kinds []claimKind
}

// A claimKind is a kind of claim, and when its promotion ends. Until is zero if it is not promoted.
type claimKind struct {
	Kind  claim.Predicate
	Until time.Time
}

func (s *site) claims(w http.ResponseWriter, r *http.Request) (err error) {
	page := claimsPage{Query: store.Query{Limit: examinedPerPage}}
	if page.Before, err = strconv.ParseUint(cmp.Or(r.FormValue("before"), "0"), 10, 64); err != nil {
		return badRequest("The position in the list is not a number.")
	}
	if page.Page, err = s.needle.Reusable(r.Context(), page.Query); err != nil {
		return err
	}
	if page.Stats, err = s.needle.Stats(r.Context()); err != nil {
		return err
	}
	until := map[claim.Predicate]time.Time{}
	for _, promotion := range page.Stats.Promotions {
		until[promotion.Kind] = promotion.Expires
	}
	for _, kind := range evidence.Predicates() {
		page.Kinds = append(page.Kinds, claimKind{kind, until[kind]})
	}
	return s.show(w, r, "claims", "Claims", page)
}

func (s *site) promote(w http.ResponseWriter, r *http.Request) error {
	kind, err := evidence.ParsePredicate(r.PathValue("kind"))
	if err != nil {
		return errNoPage
	}
	days, err := strconv.Atoi(r.PostFormValue("days"))
	if err != nil || days < 1 || days > int(gate.MaxPromotion/day) {
		return badRequest("A promotion lasts for 1 to 366 days.")
	}
	if _, err := s.needle.Promote(r.Context(), kind, time.Duration(days)*day); err != nil {
		return err
	}
	return s.redirect(w, r, "/claims", "Promoted. Claims of that kind are now served.")
}

func (s *site) demote(w http.ResponseWriter, r *http.Request) error {
	kind, err := evidence.ParsePredicate(r.PathValue("kind"))
	if err != nil {
		return errNoPage
	}
	if err := s.needle.Demote(r.Context(), kind); err != nil {
		return err
	}
	return s.redirect(w, r, "/claims", "Demoted. Claims of that kind are counted, but not served.")
}
