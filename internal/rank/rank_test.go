package rank_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
)

const shop = `
-- go.mod --
module shop
-- cart/cart.go --
package cart

// Cart holds what a customer is buying.
type Cart struct{ Items []int }

// Total adds up the items.
func (c *Cart) Total() (sum int) {
	for _, item := range c.Items {
		sum += item
	}
	return sum
}

func (c *Cart) applyCoupon(expired bool) error {
	if expired {
		return errors.New("this voucher is no longer valid")
	}
	return nil
}
-- cart/cart_test.go --
package cart

func TestExpiredCoupon(t *testing.T) {
	applyCoupon(true) // an expired coupon: this voucher is no longer valid
}
-- vendor/other/coupon.go --
package other

func applyCoupon(expired bool) error {
	return errors.New("this voucher is no longer valid")
}
-- docs/coupons.md --
An expired coupon gives "this voucher is no longer valid". See applyCoupon and round_price.
-- money.py --
def total(prices):
    return round_price(sum(prices))

def round_price(price):
    return round(price, 2)
-- deploy.sh --
#!/bin/sh
echo starting
upload --region "$SHOP_REGION"
-- db/schema.sql --
CREATE TABLE refunds (
  amount numeric CHECK (amount > 0)
);
-- Owners.cs --
public class OwnerController
{
    [HttpGet("/owners/{ownerId}")]
    public View Show(int ownerId)
    {
        return Render(ownerId);
    }

    [HttpPost("/owners/{ownerId}/edit")]
    public View Update(int ownerId)
    {
        return Save(ownerId);
    }
}
-- lint/table.go --
package lint

var codes = map[string]any{
	"S105": hardcodedSecret,
	"S106": weakCipher,
}
-- lint/rules.go --
package lint

func hardcodedSecret(name string) bool {
	return name == "token"
}
`

func open(t *testing.T, repo *testrepo.Repo) func() *facts.Source {
	t.Helper()
	tree, err := snapshot.Open(t.Context(), repo.Dir, &snapshot.Options{CacheDir: t.TempDir(), Sweep: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, tree.Close()) })
	return func() *facts.Source {
		snap, err := tree.Snapshot(t.Context())
		require.NoError(t, err)
		return facts.NewLibrary().Source(t.Context(), snap, claim.World{})
	}
}

func ask(t *testing.T, source *facts.Source, q rank.Question) []claim.Lead {
	t.Helper()
	leads, err := rank.Ask(t.Context(), source, q)
	require.NoError(t, err)
	return leads
}

func shown(leads ...claim.Lead) (text string) {
	for _, lead := range leads {
		text += strings.Join(lead.Excerpt, "\n") + "\n"
	}
	return text
}

func size(leads []claim.Lead) (total int) {
	for _, lead := range leads {
		total += rank.Size(lead)
	}
	return total
}

func TestTheFirstLeadShowsTheAnswer(t *testing.T) {
	source := open(t, testrepo.New(t, shop))
	for question, want := range map[string][3]string{
		"Why are expiring coupons refused?":                {"cart/cart.go", "Cart.applyCoupon", "if expired {"},
		`what prints "this voucher is no longer valid"`:    {"cart/cart.go", "Cart.applyCoupon", "errors.New"},
		"How are prices rounded?":                          {"money.py", "round_price", "round(price, 2)"},
		"Where is SHOP_REGION read?":                       {"deploy.sh", "", "$SHOP_REGION"},
		"Can a refund have a negative amount?":             {"db/schema.sql", "refunds", "amount > 0"},
		"What handles /owners/{id}/edit?":                  {"Owners.cs", "OwnerController.Update", "Save(ownerId)"},
		"When is S105 reported?":                           {"lint/rules.go", "hardcodedSecret", `name == "token"`},
		"How does the cart add up what a customer bought?": {"cart/cart.go", "Cart.Total", "sum += item"},
	} {
		leads := ask(t, source(), rank.Question{Text: question})
		require.NotEmpty(t, leads, question)
		assert.Equal(t, want[:2], []string{leads[0].Path, leads[0].Symbol}, question)
		assert.Contains(t, shown(leads[0]), want[2], question)
	}
}

func TestGuessesFindWhatTheQuestionDoesNotSay(t *testing.T) {
	source := open(t, testrepo.New(t, shop))
	q := rank.Question{Text: "Why is the bill a cent off?"}
	assert.Empty(t, ask(t, source(), q))
	q.Words = []string{"roundAmount"}
	assert.Contains(t, shown(ask(t, source(), q)...), "round(price, 2)")
}

func TestOwnCodeComesBeforeTheRest(t *testing.T) {
	source := open(t, testrepo.New(t, shop))
	q := rank.Question{Text: "TestExpiredCoupon: this voucher is no longer valid"}
	leads := ask(t, source(), q)
	require.Greater(t, len(leads), 1)
	assert.Equal(t, "cart/cart.go", leads[0].Path)
	assert.Regexp(t, "^(test|docs|vendored); ", leads[len(leads)-1].Why)

	q.Within = "vendor"
	leads = ask(t, source(), q)
	require.Len(t, leads, 1)
	assert.Equal(t, "vendor/other/coupon.go", leads[0].Path)
}

func TestLeadsFillTheBudgetOnlyWhileScoresHoldUp(t *testing.T) {
	repo := testrepo.New(t, shop)
	for i := range 50 {
		repo.Write(fmt.Sprintf("jobs/j%d.py", i), "def run(queue):\n"+strings.Repeat("    if queue.ready():\n        queue.drain()\n", 8))
	}
	source := open(t, repo)
	for _, budget := range []int{300, 2000, 8000} {
		used := size(ask(t, source(), rank.Question{Text: "When is the queue drained?", Budget: budget}))
		assert.LessOrEqual(t, used, budget)
		assert.Greater(t, used, budget*3/4)
	}
	assert.Less(t, size(ask(t, source(), rank.Question{Text: "When is applyCoupon run on an expired voucher?"})), 2000)
}

func TestALongLineIsShownAtItsMatch(t *testing.T) {
	repo := testrepo.New(t, shop)
	repo.Write("app.js", strings.Repeat("é=1;", 20000)+"throw Error('quota exhausted');"+strings.Repeat("é=2;", 20000))
	source := open(t, repo)
	named, _, _, err := rank.Name(t.Context(), source(), claim.Subject{Name: "exhausted"}, false, 5)
	require.NoError(t, err)
	for _, leads := range [][]claim.Lead{ask(t, source(), rank.Question{Text: "quota exhausted"}), named} {
		require.Len(t, leads, 1)
		assert.Contains(t, shown(leads...), "quota exhausted")
		assert.True(t, utf8.ValidString(shown(leads...)))
		assert.Less(t, size(leads), 300)
	}
}

func TestAnEditIsSeenAtOnce(t *testing.T) {
	repo := testrepo.New(t, shop)
	source := open(t, repo)
	q := rank.Question{Text: "truncation"}
	assert.Empty(t, ask(t, source(), q))
	repo.Replace("money.py", "round(price, 2)", "truncate(price)")
	assert.Contains(t, shown(ask(t, source(), q)...), "truncate(price)")
}

func TestAQuestionNeedsAWord(t *testing.T) {
	source := open(t, testrepo.New(t, shop))
	for _, text := range []string{"", " ?! ", "what is this, and how does it?"} {
		_, err := rank.Ask(t.Context(), source(), rank.Question{Text: text})
		assert.ErrorIs(t, err, rank.ErrNoWords, text)
	}
	for _, q := range []rank.Question{{Text: "what is it?", Words: []string{"get"}}, {Text: "价格"}, {Text: "404"}} {
		assert.NoError(t, q.Check(), q)
	}
}

func TestAnyTextGivesTrueLinesWithinTheBudget(t *testing.T) {
	repo := testrepo.New(t, "")
	source := open(t, repo)
	pieces := []string{"func ", "class ", "price", "Price", "_", "-", "(", ")", "{", "}", "\n", "\n", "\r\n", "  ", "\t", "// ", "/*", `"""`, "`", "@", "#[test]", "é", "价", "\xff", "<", ":", "F401"}
	rapid.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 80).Draw(r, "text"), "")
		repo.Write("any.rb", text)
		budget := rapid.IntRange(1, 600).Draw(r, "budget")
		leads, err := rank.Ask(t.Context(), source(), rank.Question{Text: "any price F401", Budget: budget})
		require.NoError(r, err)
		require.LessOrEqual(r, size(leads), budget)
		named, _, _, err := rank.Name(t.Context(), source(), claim.Subject{Name: "price"}, false, 100)
		require.NoError(r, err)
		require.True(r, len(named) > 0 || !strings.Contains(text, "price"))
		lines := strings.Split(text, "\n")
		for _, lead := range slices.Concat(leads, named) {
			for i, line := range lead.Excerpt {
				if !strings.Contains(line, "…") {
					require.Equal(r, strings.TrimSpace(lines[cmp.Or(lead.ExcerptLine, lead.Line)-1+i]), strings.TrimSpace(line))
				}
			}
		}
	})
}

func TestANameIsListedByDeclarationWithItsDefinitionFirst(t *testing.T) {
	source := open(t, testrepo.New(t, shop))
	leads, total, near, err := rank.Name(t.Context(), source(), claim.Subject{Kind: claim.Symbol, Name: "roundPrice"}, false, 2)
	require.NoError(t, err)
	assert.Equal(t, 3, total)
	assert.Equal(t, []string{"round_price"}, near)
	assert.Equal(t, []claim.Lead{
		{Path: "money.py", Symbol: "round_price", StartLine: 4, EndLine: 5, Line: 4, Why: "seems to define round_price", Excerpt: []string{"def round_price(price):"}},
		{Path: "money.py", Symbol: "total", StartLine: 1, EndLine: 2, Line: 2, Why: "uses round_price", Excerpt: []string{"return round_price(sum(prices))"}},
	}, leads)

	for _, c := range []struct {
		subject claim.Subject
		path    string
		total   int
	}{
		{claim.Subject{Kind: claim.Symbol, Name: "Basket.applyCoupon"}, "cart/cart.go", 4},
		{claim.Subject{Kind: claim.Symbol, Name: "plyCoup"}, "cart/cart.go", 4},
		{claim.Subject{Kind: claim.CLIOption, Name: "--region"}, "deploy.sh", 1},
		{claim.Subject{Kind: claim.ConfigurationKey, Name: "app.shop-region"}, "deploy.sh", 1},
		{claim.Subject{Kind: claim.File, Name: "sql/schema.sql"}, "db/schema.sql", 1},
	} {
		leads, total, _, err := rank.Name(t.Context(), source(), c.subject, false, 10)
		require.NoError(t, err)
		require.Equal(t, c.total, total, c.subject)
		assert.Equal(t, c.path, leads[0].Path, c.subject)
	}
}

func TestAStatementThatOpensABlockDefinesNothing(t *testing.T) {
	source := open(t, testrepo.New(t, `
-- a.py --
with locked(path):
    first()
    second()

def inner_with():
    with locked(path) as f:
        first()

async def long_call():
    await locked(
        path)

def outer():
    def locked(path):
        first()
`))
	leads, _, _, err := rank.Name(t.Context(), source(), claim.Subject{Kind: claim.Symbol, Name: "locked"}, false, 10)
	require.NoError(t, err)
	whys := map[int]string{}
	for _, lead := range leads {
		whys[lead.Line] = lead.Why
	}
	assert.Equal(t, map[int]string{1: "uses locked", 6: "uses locked", 10: "uses locked", 14: "seems to define locked"}, whys)
}

func TestTyposGiveNearNames(t *testing.T) {
	source := open(t, testrepo.New(t, shop))
	for name, want := range map[string][]string{"applyCuopon": {"applyCoupon"}, "rond_prise": {"round_price"}, "Totl": {"Total", "total"}, "shipOrder": nil} {
		leads, _, near, err := rank.Name(t.Context(), source(), claim.Subject{Kind: claim.Symbol, Name: name}, false, 10)
		require.NoError(t, err)
		assert.Empty(t, leads, name)
		assert.ElementsMatch(t, want, near, name)
	}
}

func TestAFindingFitsAnotherWording(t *testing.T) {
	coupon := claim.Lead{Path: "cart/cart.go", Symbol: "Cart.applyCoupon", StartLine: 14, EndLine: 19}
	findings := []rank.Stored{
		{Question: "How are prices rounded?", Answer: "To two places, after adding up.", Citations: []claim.Lead{{Path: "money.py", Symbol: "round_price"}}},
		{Question: "Why is an expired coupon rejected?", Answer: "It returns an error before the total changes.", Citations: []claim.Lead{coupon}},
	}
	fits := rank.Match(rank.Question{Text: "what refuses coupons that have expired"}, findings, nil)
	require.Len(t, fits, 1)
	assert.Equal(t, 1, fits[0].Index)
	assert.True(t, fits[0].Close)

	distant := rank.Question{Text: "checkout says my old voucher is invalid for the cart"}
	assert.Empty(t, rank.Match(distant, findings, nil))
	assert.Len(t, rank.Match(rank.Question{Text: "checkout says my old voucher coupon is invalid"}, findings, []claim.Lead{coupon}), 1)
	assert.Empty(t, rank.Match(rank.Question{Text: "Where are invoices mailed?"}, findings, []claim.Lead{coupon}))
}

func TestAFunctionThatTheAskerNamedIsShownBesideAClearWinner(t *testing.T) {
	source := open(t, testrepo.New(t, shop+`-- retry/retry.go --
package retry

// Schedule works out the wait before an automatic retry, when backoff is on.
func Schedule(retryBackoff, automaticRetry bool, wait int) int {
	if retryBackoff && automaticRetry {
		return doubled(wait)
	}
	return wait
}
-- clock/clock.go --
package clock

func doubled(n int) int {
	n++
	return n * 2
}
`))()
	text := shown(ask(t, source, rank.Question{Text: "the wait before an automatic retry when backoff is on", Words: []string{"retryBackoff", "automaticRetry", "Schedule", "doubled"}})...)
	assert.Contains(t, text, "return n * 2")
}
