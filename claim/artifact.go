package claim

import (
	"fmt"

	"github.com/needle/needle/internal/digest"
)

// Definition names a version of a set of rules: a contract, a validator or a proof engine.
type Definition string

// Contract is the definition of the artifact and claim types in this package.
const Contract Definition = "contract/1"

// A Ref names a declaration in a way that survives moved lines. With no symbol
// it names a file: all of it, or a line of one that is plain text.
type Ref struct {
	Path   string `json:"path"`
	Symbol string `json:"symbol,omitempty"`
	Line   int    `json:"line,omitempty"`
}

// String returns PATH, PATH:SYMBOL or PATH:LINE.
func (r Ref) String() string {
	switch {
	case r.Symbol != "":
		return r.Path + ":" + r.Symbol
	case r.Line > 0:
		return fmt.Sprintf("%s:%d", r.Path, r.Line)
	default:
		return r.Path
	}
}

// A Part is one location, one step of a flow or one test, as the validator spelt it.
type Part struct {
	Role Role `json:"role,omitempty"`
	Ref  Ref  `json:"ref"`
	// Via is set for each step of a flow but the first.
	Via string `json:"via,omitempty"`
	// Plan is set for a test.
	Plan TestPlan `json:"plan,omitzero"`
}

func (p Part) fields(f digest.Fields) digest.Fields {
	return p.Ref.fields(f).Text(string(p.Role), p.Via, p.Plan.Runner, p.Plan.Cwd).List(p.Plan.Argv)
}

// A TestPlan is the command that selects one test and no other. FilesIn one
// says nothing about whether it was run.
type TestPlan struct {
	Runner string   `json:"runner"`
	Argv   []string `json:"argv"`
	// Cwd is a folder from the root, or "." for the root.
	Cwd string `json:"cwd"`
}

// An Artifact is typed evidence about one subject. It names declarations and
// contains none of their content, so each revision of the code that it is true of
// adds a certificate, not an artifact.
type Artifact struct {
	Contract   Definition `json:"contract"`
	Repository string     `json:"repository"`
	// Subject is canonical: its whole name, in the smallest scope that contains its possible primaries.
	Subject Subject   `json:"subject"`
	World   World     `json:"world"`
	Type    Predicate `json:"type"`
	// Primary is the definition of the subject that the evidence depends on. Tests
	// of an option with several definitions may leave it unchosen.
	Primary Ref    `json:"primary,omitzero"`
	Parts   []Part `json:"parts"`
	// Absent lists words that occur nowhere in AbsentWithin.
	Absent       []string `json:"absent,omitempty"`
	AbsentWithin string   `json:"absent_within,omitempty"`
}

// ArtifactID names an artifact by its meaning.
type ArtifactID = digest.ID[Artifact]

// ID returns the artifact's identity.
func (a Artifact) ID() ArtifactID {
	f := digest.New("needle artifact 1").Text(string(a.Contract), a.Repository, string(a.Type), a.AbsentWithin)
	f = f.Text(string(a.Subject.Kind), a.Subject.Name, a.Subject.Within, a.World.OS, a.World.Arch).List(a.World.Tags)
	f = a.Primary.fields(f).List(a.Absent).Int(len(a.Parts))
	for _, part := range a.Parts {
		f = part.fields(f)
	}
	return f.Sum()
}

// ID names a claim by its meaning. A claim is one part of an artifact: the smallest evidence that can be
// reused alone. Its subject, world and origin are in its certificate, outside its identity.
type ID = digest.ID[Part]

// Claims returns the identity of each part's claim.
func (a Artifact) Claims() []ID {
	claims := make([]ID, len(a.Parts))
	for i, part := range a.Parts {
		claims[i] = part.fields(digest.New("needle claim 1").Text(string(a.Contract), string(a.Type))).Sum()
	}
	return claims
}

func (r Ref) fields(f digest.Fields) digest.Fields { return f.Text(r.Path, r.Symbol).Int(r.Line) }
