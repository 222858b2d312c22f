package gate

// A Resolution is what the gate decided. Package resolver has the same values for hosts, and says what each means.
type Resolution string

// The resolutions.
const (
	ExactHit          Resolution = "ExactHit"
	CoverageHit       Resolution = "CoverageHit"
	CompositeHit      Resolution = "CompositeHit"
	ClaimHit          Resolution = "ClaimHit"
	ClaimCompositeHit Resolution = "ClaimCompositeHit"
	PartialHit        Resolution = "PartialHit"
	Miss              Resolution = "Miss"
	Stale             Resolution = "Stale"
	Ambiguous         Resolution = "Ambiguous"
	Contradicted      Resolution = "Contradicted"
	Rejected          Resolution = "Rejected"
	Answered          Resolution = "Answered"
	Derived           Resolution = "Derived"
	Bypass            Resolution = "Bypass"
)

// Hit reports whether stored evidence alone satisfied the need.
func (r Resolution) Hit() bool {
	return r == ExactHit || r == CoverageHit || r == CompositeHit || r == ClaimHit || r == ClaimCompositeHit
}
