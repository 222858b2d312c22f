package e2e_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/store"
)

// A fileRefuser rejects whatever cites one file, and keeps the definition of the rules that it wraps.
type fileRefuser struct {
	certificate.Validator
	path string
}

func (v fileRefuser) Validate(ctx context.Context, snap *snapshot.Snapshot, repository string, p claim.Proposal) ([]*certificate.Certificate, error) {
	for label, cited := range p.Citations() {
		if cited.Path == v.path {
			return nil, &certificate.Rejection{Reason: label + ": " + v.path + " is being retired"}
		}
	}
	return v.Validator.Validate(ctx, snap, repository, p)
}

// eachRefuser runs a test with a validator that refuses a file, as a wrapper and as a replacement.
func eachRefuser(t *testing.T, path string, test func(t *testing.T, options needle.Options)) {
	t.Run("wrapped", func(t *testing.T) {
		test(t, needle.Options{Wrap: needle.Wrappers{Validator: func(v certificate.Validator) certificate.Validator { return fileRefuser{v, path} }}})
	})
	t.Run("replaced", func(t *testing.T) { test(t, needle.Options{Validator: fileRefuser{certificate.New(), path}}) })
}

func servedPaths(result *resolver.Result) (paths []string) {
	for _, e := range result.Evidence {
		paths = append(paths, e.Path)
	}
	for _, callee := range result.Callees {
		paths = append(paths, callee.Path)
	}
	for _, finding := range result.Findings {
		for _, cited := range finding.Citations {
			paths = append(paths, cited.Path)
		}
	}
	return paths
}

func TestNoNeedServesAFileThatTheValidatorRefuses(t *testing.T) {
	repo := needletest.FromTxtar(t, fetcherSource(t))
	repo.Write("other_test.go", "package main\n\nimport \"testing\"\n\nfunc TestOther(t *testing.T) { NewClient(Config{}).Do() }\n")
	allTests := needle.Tests("Client.Do")
	allTests.All = true
	for _, c := range []struct {
		name, refused string
		need          claim.Need
		// kept is a file that must still be served.
		kept string
	}{
		{"the static worker's tests", "client_test.go", needle.Tests("Client.Do"), "other_test.go"},
		{"the static worker's flow", "client.go", needle.Trace("--retries"), "flags.go"},
		{"further tests", "client_test.go", allTests, "other_test.go"},
		{"tests that were not asked for", "client_test.go", needle.Context("Client.Do"), "other_test.go"},
		{"a flow that was not asked for", "client.go", needle.Context("--retries"), "flags.go"},
		{"uses", "main.go", needle.Uses("NewClient"), "other_test.go"},
		{"callees", "flags.go", needle.Context("main.go:main"), "client.go"},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Contains(t, servedPaths(attach(t, repo, needle.Options{}).resolve(c.need)), c.refused)
			eachRefuser(t, c.refused, func(t *testing.T, options needle.Options) {
				result := attach(t, repo, options).resolve(c.need)
				assert.NotContains(t, servedPaths(result), c.refused, result.View)
				assert.Contains(t, servedPaths(result), c.kept, result.View)
			})
		})
	}
}

func TestAUseThatTheValidatorRefusesIsALeadInTheModelsTool(t *testing.T) {
	eachRefuser(t, "cart/cart.go", func(t *testing.T, options needle.Options) {
		reply, err := shop(t, options).resident.Tools()[0].Call(t.Context(), []byte(`{"subject": "Tax", "want": ["uses"]}`))
		require.NoError(t, err)
		assert.Equal(t, []string{"price/price.go"}, servedPaths(reply.Value.(*resolver.Result)))
		assert.Contains(t, reply.Text, "Exempt (the validator refuses it: locations[0]: cart/cart.go is being retired)")
		assert.NotContains(t, reply.Text, searchNoMore)
	})
}

func TestAFindingCannotCiteAFileThatTheValidatorRefuses(t *testing.T) {
	p := fetcher(t)
	p.keep(loopFinding())
	eachRefuser(t, "client.go", func(t *testing.T, options needle.Options) {
		options.StateDir = p.options.StateDir
		strict := attach(t, p.Repo, options)
		result := strict.resolve(needle.Ask(loopQuestion))
		assert.NotContains(t, result.View, loopAnswer)
		assert.Contains(t, result.Reason, "client.go is being retired")
		page, err := strict.resident.Findings(t.Context(), store.Query{Limit: 1})
		require.NoError(t, err)
		assert.Empty(t, page.Findings[0].Answer)
		needletest.RequireResolution(t, strict.submit(loopFinding()), resolver.Rejected)
	})
	p.recalls(needle.Ask(loopQuestion), loopAnswer)
}

func TestAffectedLeavesOutTheTestsThatTheValidatorRefuses(t *testing.T) {
	p := fetcher(t)
	p.Replace("client.go", "tries <=", "tries <")
	affected, err := p.resident.Affected(t.Context(), "", false)
	require.NoError(t, err)
	require.NotEmpty(t, affected.Tests)
	eachRefuser(t, "client_test.go", func(t *testing.T, options needle.Options) {
		affected, err := open(t, p.Dir, options).Affected(t.Context(), "", false)
		require.NoError(t, err)
		assert.Empty(t, affected.Tests)
		assert.Empty(t, affected.Commands)
	})
}

// A decisionCounter counts decisions, each of which identifies its subject once.
type decisionCounter struct {
	certificate.Validator
	decisions *int
}

func (v decisionCounter) Identify(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World) (*certificate.Identity, error) {
	*v.decisions++
	return v.Validator.Identify(ctx, snap, subject, world)
}

func TestAMissDecidesTwiceAndAHitOnce(t *testing.T) {
	decisions := 0
	p := attach(t, needletest.FromTxtar(t, fetcherSource(t)), needle.Options{Validator: decisionCounter{certificate.New(), &decisions}})
	for _, want := range []int{2, 1} {
		decisions = 0
		needletest.RequireComplete(t, p.resolve(needle.Locate("target")))
		assert.Equal(t, want, decisions)
	}
}

// A hider is a wrapper of a store, with none of the optional interfaces, that hides one subject and every finding.
type hider struct{ store.ClaimStore }

func (h hider) Candidates(ctx context.Context, repository, word string) ([]*store.Entry, error) {
	if word == "target" {
		return nil, nil
	}
	return h.ClaimStore.Candidates(ctx, repository, word)
}

func (hider) Finding(context.Context, string, string) (*store.FindingEntry, error) {
	return nil, store.ErrNotFound
}

func TestWhatAWrapperOfTheStoreHidesIsNeitherBrowsedNorShared(t *testing.T) {
	for _, hide := range []bool{false, true} {
		team, ctx := openDatabase(t, t.TempDir()), t.Context()
		options := needle.Options{Repository: "fetcher", Team: team}
		want := 2
		if hide {
			want, options.Wrap.Store = 1, func(s store.ClaimStore) store.ClaimStore { return hider{s} }
		}
		p := attach(t, needletest.FromTxtar(t, fetcherSource(t)), options)
		p.resolve(needle.Locate("target"))
		p.resolve(needle.Locate("parseFlags"))
		p.keep(loopFinding())

		searched, err := p.resident.Search(ctx, store.Query{Limit: 5})
		require.NoError(t, err)
		assert.Len(t, searched.Artifacts, want)
		browsed, err := p.resident.Browse(ctx, resolver.Filter{Limit: 5})
		require.NoError(t, err)
		assert.Len(t, browsed.Artifacts, want)
		sent, err := team.Stats(ctx, "fetcher")
		require.NoError(t, err)
		assert.Equal(t, [2]int{want, want - 1}, [2]int{sent.Artifacts, sent.Findings})
	}
}
