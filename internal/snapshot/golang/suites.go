package golang

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
)

// SuitePlans returns one go test command for each module, with the packages of some test files.
func (p *project) SuitePlans(paths []string) (plans []claim.TestPlan) {
	packages := map[string][]string{}
	for _, file := range paths {
		if !p.IsTest(file) {
			continue
		}
		root := p.moduleOf(file).folder
		target := strings.TrimSuffix("./"+strings.Trim(strings.TrimPrefix(p.Package(file), root), "/"), "/")
		if unit := p.files.Unit(file); unit != nil && unit.Builds() && !slices.ContainsFunc(strings.Split(target, "/")[1:], isSkippedFolder) {
			packages[root] = append(packages[root], target)
		}
	}
	for _, root := range slices.Sorted(maps.Keys(packages)) {
		argv := []string{"go", "test"}
		if len(p.context.BuildTags) > 0 {
			argv = append(argv, "-tags", strings.Join(p.context.BuildTags, ","))
		}
		slices.Sort(packages[root])
		plans = append(plans, claim.TestPlan{Runner: "go", Argv: append(argv, slices.Compact(packages[root])...), Cwd: path.Clean(root)})
	}
	return plans
}

// isSkippedFolder reports whether the pattern ./... leaves a folder out.
func isSkippedFolder(folder string) bool {
	return folder == "testdata" || folder == "vendor" || strings.HasPrefix(folder, ".") || strings.HasPrefix(folder, "_")
}
