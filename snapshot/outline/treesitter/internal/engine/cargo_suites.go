//go:build cgo

package engine

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
)

// SuitePlans returns one cargo test command for each target that has one of some files.
func (c *cargo) SuitePlans(paths []string) (plans []claim.TestPlan) {
	for _, file := range slices.Sorted(slices.Values(paths)) {
		k, m := c.crateOf(file), c.mounting(file)
		if m == nil || m.target.Harness != nil && !*m.target.Harness || !c.holds(file, m.build, true) {
			continue
		}
		argv := []string{"cargo", "test", "--" + m.target.kind}
		if m.target.kind != "lib" {
			argv = append(argv, m.target.Name)
		}
		features := slices.DeleteFunc(slices.Clone(c.world.Tags), func(tag string) bool { return k.Features[tag] == nil })
		if features = append(features, m.target.Required...); len(features) > 0 {
			argv = append(argv, "--features", strings.Join(slices.Compact(slices.Sorted(slices.Values(features))), ","))
		}
		plan := claim.TestPlan{Runner: "cargo", Argv: argv, Cwd: k.folder}
		if !slices.ContainsFunc(plans, func(other claim.TestPlan) bool { return other.ID() == plan.ID() }) {
			plans = append(plans, plan)
		}
	}
	return plans
}
