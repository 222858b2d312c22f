package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
)

func TestAFindingOfUnprovedLinksGoesOnceItsFlowIsProved(t *testing.T) {
	p := fetcher(t)
	unsure := attach(t, p.Repo, doubting(p.options))
	unsure.keep(retriesFlow())
	elsewhere := retriesFlow()
	elsewhere.Flow[2] = cite("consumer config.go Config.Validate Retries")[0]
	unsure.keep(elsewhere)
	require.Len(t, p.resolve(needle.Locate("--retries")).Findings, 2)

	for _, result := range []*resolver.Result{p.accept(retriesFlow()), p.resolve(needle.Trace("--retries")), p.resolve(needle.Context("--retries"))} {
		require.Len(t, result.Findings, 1, "only the one that ends where the proved flow does not")
		assert.Contains(t, result.View, "consumer config.go")
	}
}

func TestAProposalWithAnUnprovedTestHasNotSucceeded(t *testing.T) {
	p := fetcher(t)
	needletest.RequireComplete(t, p.resolve(needle.Tests("Client.Do")))
	result := p.keep(claim.Proposal{Subject: about("Client.Do"), Tests: []claim.TestCitation{{Path: "client_test.go", Name: "TestTarget"}}})
	assert.True(t, result.Complete(), "other tests satisfy the need")
	assert.False(t, result.Succeeded())
	assert.Len(t, result.Findings, 1)
}

func TestAMisspeltSymbolIsAnsweredWithTheClosestNameFirst(t *testing.T) {
	result := fetcher(t).submit(claim.Proposal{Subject: about("target"), Locations: cite("primary client.go targte")})
	assert.Contains(t, result.Reason, "it declares target, ")
}
