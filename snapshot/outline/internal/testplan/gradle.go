//go:build cgo

package testplan

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/folders"
)

// gradleScript returns a folder's build or settings script, without its comments.
func (j *Java) gradleScript(folder, name string) (text string, exists bool) {
	file := j.project.existing(folder, name+".gradle", name+".gradle.kts")
	return parse(j.project, file, func(text []byte) string {
		return regexp.MustCompile(`("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//.*|(?s:/\*.*?\*/)`).ReplaceAllString(string(text), "$1")
	}), file != ""
}

// gradle returns the command for the project that contains a file, to be run in the build's root. nearest is the
// closest folder above the file with a Gradle script.
func (j *Java) gradle(nearest, file, class string) (claim.TestPlan, error) {
	found := regexp.MustCompile(`^(?:(.*)/)?src/(\w+)/(?:java|kotlin)/`).FindStringSubmatch(folders.Below(nearest, file))
	if found == nil || found[2] == "main" || found[2] == "testFixtures" {
		return claim.TestPlan{}, errors.New("it is not in a test folder, such as src/test/java")
	}
	module, task := path.Join(nearest, found[1]), found[2]
	root, settings := nearest, ""
	for folder := range folders.Above(file) {
		if text, exists := j.gradleScript(folder, "settings"); exists {
			root, settings = folder, text
			break
		}
	}
	build, own := j.gradleScript(module, "build")
	shared, _ := j.gradleScript(root, "build")
	if strings.Contains(build, "com.android.") || strings.Contains(build, "\nandroid {") {
		return claim.TestPlan{}, noCommand("an Android project has a task for each variant, and Needle cannot choose one")
	}
	if strings.Contains(build, "multiplatform") { // its source sets are not named for tasks, and only the JVM's task takes --tests
		if task != "commonTest" && task != "jvmTest" || !strings.Contains(build, "jvm") {
			return claim.TestPlan{}, noCommand("its source set, %s, is not run on the JVM", task)
		}
		task = "jvmTest"
	} else if task == "commonTest" || task != "test" && !strings.Contains(build+shared, task) {
		return claim.TestPlan{}, fmt.Errorf("no build script has a task for its source set, %s", task)
	}
	plan := claim.TestPlan{Runner: "gradle", Argv: []string{"gradle"}, Cwd: root}
	if j.project.existing(root, "gradlew") != "" {
		plan.Argv[0] = "./gradlew"
	}
	name := strings.ReplaceAll(folders.Below(root, module), "/", ":")
	renames := strings.Count(settings, ".name") > strings.Count(settings, "rootProject.name")
	switch {
	case module == root:
		plan.Argv = append(plan.Argv, ":"+task)
	case matchRegexp(`["']:?`+regexp.QuoteMeta(name)+`["']`, settings) == yes && !renames || !own:
		plan.Argv = append(plan.Argv, ":"+name+":"+task)
	default: // the settings compute its name, so it is named by its folder
		plan.Argv = append(plan.Argv, "-p", operand(folders.Below(root, module)), task)
	}
	if !own && module != root && !strings.Contains(settings, name) {
		return claim.TestPlan{}, fmt.Errorf("%s is not a project of the Gradle build", module)
	}
	return plan, gradleCollects(build, task, class)
}

// gradleCollects returns an error if a test task's unconditional filters leave a class out.
func gradleCollects(script, task, class string) error {
	filters := map[string][]string{}
	opening := regexp.MustCompile(`(?m)^(?:(?:tasks\.)?` + task + `|tasks\.(?:named|getByName)(?:<Test>)?\(["']` + task + `["'].*\)|tasks\.withType[(<]Test\b.*?)\s*\{`)
	statement := regexp.MustCompile(`^\s*(?:filter\.)?((?:in|ex)clude(?:TestsMatching)?)[\s(]+["']`)
	literal := regexp.MustCompile(`["']([^"']*)["']`)
	for _, at := range opening.FindAllStringIndex(script, -1) {
		conditional := []bool{false} // for each open block
		for _, piece := range regexp.MustCompile(`[^{}\n;]*[{}\n;]`).FindAllString(script[at[1]:], -1) {
			if found := statement.FindStringSubmatch(piece); found != nil && !conditional[len(conditional)-1] {
				for _, value := range literal.FindAllStringSubmatch(piece, -1) {
					filters[found[1]] = append(filters[found[1]], value[1])
				}
			}
			if head, opens := strings.CutSuffix(piece, "{"); opens {
				conditional = append(conditional, conditional[len(conditional)-1] || strings.TrimSpace(head) != "filter")
			} else if strings.HasSuffix(piece, "}") {
				if conditional = conditional[:len(conditional)-1]; len(conditional) == 0 {
					break
				}
			}
		}
	}
	file := strings.ReplaceAll(class, ".", "/") + ".class"
	byName := func(pattern, name string) match {
		return max(matchGlob(pattern, name), matchGlob(pattern, name[strings.LastIndexByte(name, '.')+1:]))
	}
	if patternsOf(filters["include"]...).or("**").match(matchTree, file) == no {
		return errors.New("its Gradle task's include patterns do not match its class")
	}
	if max(patternsOf(filters["exclude"]...).match(matchTree, file), patternsOf(filters["excludeTestsMatching"]...).match(byName, class)) == yes {
		return errors.New("its Gradle task excludes its class")
	}
	return nil
}
