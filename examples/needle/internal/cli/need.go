package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
)

const aboutSubjects = `SUBJECT is a symbol (Name, Type.Name, pkg.Type.Name), a path, or an option, which
must come after --. For a configuration key or a test, add --kind.
PATH:SUBJECT is short for --within PATH. Paths start at the repository's root.`

// needFlags holds the flags that refine a need.
type needFlags struct {
	kind, within, constraint, platform string
	with, tags                         []string
	cacheOnly                          bool
	budget                             budget
}

// subjectCommand makes cmd act on the need that its subject and flags describe.
func (a *app) subjectCommand(route func(string) claim.Need, cmd *cobra.Command,
	act func(context.Context, *needle.Needle, claim.Need) (report, error),
) *cobra.Command {
	var f needFlags
	flags := cmd.Flags()
	flags.StringVar(&f.kind, "kind", "", "the subject's `KIND`: "+lists.Join(claim.Kinds()))
	flags.StringSliceVar(&f.with, "with", nil, "also get these `TYPES` of evidence: "+lists.Join(evidence.Wants()))
	flags.StringVar(&f.within, "within", "", "look only in the file or folder `PATH`")
	flags.StringVar(&f.constraint, "constraint", "", "free `TEXT` that the answer must meet; only a model can satisfy it")
	flags.StringVar(&f.platform, "platform", "", "read the code as built for `OS/ARCH` (default: this machine's)")
	flags.StringSliceVar(&f.tags, "tags", nil, "read the code as built with these `TAGS`")
	flags.BoolVar(&f.cacheOnly, "cache-only", false, "show only stored evidence, and do not look for more")
	f.budget.bind(cmd)
	completeFlags(cmd, completions{"kind": oneOf(claim.Kinds()), "with": severalOf(evidence.Wants()), "within": a.repositoryPaths})
	cmd.ValidArgsFunction = firstArgument(a.storedSubjects)
	cmd.Long = strings.TrimSpace(cmd.Short+".\n"+cmd.Long) + "\n\n" + aboutSubjects

	return a.command(cmd, a.withNeedle(func(ctx context.Context, n *needle.Needle, args []string) (report, error) {
		need, err := f.refine(route(args[0]))
		if err != nil {
			return report{}, err
		}
		return act(ctx, n, need)
	}))
}

func (f *needFlags) refine(need claim.Need) (_ claim.Need, err error) {
	need = need.OfKind(claim.Kind(f.kind)).Within(f.within)
	for _, word := range f.with {
		need = need.With(claim.Predicate(word))
	}
	if f.platform != "" {
		need.World, err = parsePlatform(f.platform)
	}
	need.World.Tags, need.Constraint, need.CacheOnly = f.tags, f.constraint, f.cacheOnly
	need.Budget = int(f.budget)
	return need, err
}

// A budget is a flag for [claim.Need.Budget], which takes zero for the default.
type budget int

func (b *budget) bind(cmd *cobra.Command) {
	cmd.Flags().Var(b, "budget", fmt.Sprintf("limit findings and leads to about this many `BYTES` (default %d)", limits.DefaultBudget))
}

func (b *budget) Set(text string) error {
	bytes, err := strconv.Atoi(text)
	if err != nil || bytes < limits.MinBudget || bytes > limits.MaxBudget {
		return fmt.Errorf("a budget is from %d to %d bytes", limits.MinBudget, limits.MaxBudget)
	}
	*b = budget(bytes)
	return nil
}

func (b *budget) Type() string { return "bytes" }

func (b *budget) String() string { return strconv.Itoa(int(*b)) }

// parsePlatform reads OS/ARCH, in Go's names.
func parsePlatform(platform string) (claim.World, error) {
	system, arch, ok := strings.Cut(platform, "/")
	if !ok || system == "" || arch == "" {
		return claim.World{}, fmt.Errorf("platform %q is not OS/ARCH, such as linux/amd64", platform)
	}
	return claim.World{OS: system, Arch: arch}.Normalize()
}
