package resolver

import (
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/claim"
)

var usesPresentation = presentation{listed: true}

// uses lists all uses if they were asked for, and else the main ones.
func (r *reply) uses() error {
	const fewPossible = 3
	d := r.d
	uses, err := r.gate.Checker.Index.Uses(r.ctx, d.Snap, d.Identity.Subject, d.Need.World)
	if err != nil {
		return err
	}
	certain, refused, err := r.gate.Checker.Accepted(r.ctx, d.Snap, d.Need.World, uses.Certain, len(uses.Certain))
	if err != nil {
		return err
	}
	possible, total, totalPossible := prepend(refused, uses.Possible), uses.Total-len(refused), uses.TotalPossible+len(refused)
	if r.Uses {
		r.Satisfied = append(r.Satisfied, string(claim.Uses))
	} else {
		certain, possible = r.mainFirst(certain), r.mainFirst(possible)
		certain, possible = certain[:min(len(certain), r.roomFor(mainUses))], possible[:min(len(possible), r.roomFor(fewPossible))]
	}
	r.Evidence = slices.Grow(r.Evidence, len(certain))
	for _, use := range certain {
		r.Evidence = append(r.Evidence, evidenceOf(use, claim.Uses))
	}
	r.addLeads(possible, len(possible))
	r.omit("uses", total-len(certain))
	r.omit("leads", totalPossible-len(possible))
	r.usesListed, r.open = true, r.open || !uses.Complete || len(refused) > 0
	return nil
}

// mainFirst returns uses with the program's own before those of tests and vendored code, and the first of each file before its others.
func (r *reply) mainFirst(uses []claim.Lead) []claim.Lead {
	const perFile, tiers = 3, 4
	source := r.gate.Checker.Index.Source(r.ctx, r.d.Snap, r.d.Need.World)
	var byTier [tiers][]claim.Lead
	inFile, aside := 0, false
	for i, use := range uses {
		if inFile++; i == 0 || use.Path != uses[i-1].Path {
			inFile, aside = 0, false
			if file, ok := r.d.Snap.File(use.Path); ok {
				unit := source.Describe(file)
				aside = unit.Test || unit.Foreign
			}
		}
		tier := 2*bit(aside) + bit(inFile >= perFile && use.Role != claim.Write)
		byTier[tier] = append(byTier[tier], use)
	}
	return slices.Concat(byTier[:]...)
}

// uses writes each declaration once, with its lines.
func (v *viewer) uses(uses []Evidence) {
	total := len(uses) + v.Omitted["uses"]
	if total == 0 {
		v.line("uses: none is proved")
		return
	}
	v.line("uses (", strconv.Itoa(total), "):")
	room := v.share(100 - 25*bit(len(v.Leads) > 0) - 35*bit(len(v.Findings) > 0))
	shown := v.fill(len(uses), room, func(i int) {
		use := uses[i]
		if i == 0 || use.Path != uses[i-1].Path || use.StartLine != uses[i-1].StartLine {
			v.line("- ")
			v.place(use.Path, use.StartLine, use.EndLine, use.Symbol)
		} else if use.Line == uses[i-1].Line && use.Role == uses[i-1].Role {
			return
		}
		v.line("  ", strconv.Itoa(use.Line), " ", string(use.Role), "| ", strings.Join(use.Excerpt[:min(1, len(use.Excerpt))], ""))
	})
	how := "a larger budget, or --json, lists up to 20,000"
	if !slices.Contains(v.Satisfied, string(claim.Uses)) {
		how = "ask for uses to list them all"
	}
	v.rest(shown, total, "uses", how)
}
