package claim

// A Lead is code that may be what was meant. It is worked out at each call,
// is never stored, and satisfies no obligation.
type Lead struct {
	Path   string `json:"path"`
	Symbol string `json:"symbol,omitempty"`
	// StartLine to EndLine is the declaration, or the lines shown of a file that has none.
	StartLine int `json:"start_line"`
	EndLine   int `json:"end_line"`
	// Line is the one that matters most.
	Line int `json:"line"`
	// Why says in a few words what makes it a lead.
	Why     string   `json:"why"`
	Excerpt []string `json:"excerpt,omitempty"`
	// ExcerptLine is the first line of the excerpt, where that is not Line.
	ExcerptLine int `json:"excerpt_line,omitempty"`
	// Role is set for a possible use.
	Role Role `json:"role,omitempty"`
	// Argv, run in Cwd, selects the test that the lead is.
	Argv []string `json:"argv,omitempty"`
	Cwd  string   `json:"cwd,omitempty"`
}
