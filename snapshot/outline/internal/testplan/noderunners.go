//go:build cgo

package testplan

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/needle/needle/internal/folders"
)

// A nodeRunner is one runner of JavaScript.
type nodeRunner struct {
	name string
	// A plan's argv is: command, the needed options, last, the files, and filter with a pattern.
	command, last []string
	filter        string

	// A script invokes the runner as one of programs, followed by verb if that program has other uses.
	programs []string
	verb     string
	// needed lists the options to copy from a script, because tests may fail without them. One that takes a
	// value ends in "=".
	needed []string
	// experiments means that each --experimental-* option is needed too.
	experiments bool
	// valued lists the other options that take a value, and short maps short options to long ones.
	valued []string
	short  map[string]string

	// collects reports whether the runner treats a file as a test file, and if not, why. Paths are relative to the
	// setup's root.
	collects func(p project, s setup, file string) (match, string)
	// alsoLoads, if set, reports whether the command for one file loads another.
	alsoLoads func(p project, s setup, file, other string) bool
}

func nodeRunners() []nodeRunner {
	return []nodeRunner{{
		name: "jest", command: strings.Fields("npx --no-install jest"), last: []string{"--runTestsByPath"}, filter: "-t",
		programs: []string{"jest"}, needed: strings.Fields("--config= --env="), short: map[string]string{"-c": "--config"},
		collects: jestCollects,
	}, {
		name: "vitest", command: strings.Fields("npx --no-install vitest run"), filter: "-t",
		programs: []string{"vitest"}, needed: strings.Fields("--config= --environment= --globals"), short: map[string]string{"-c": "--config"},
		collects: vitestCollects,
		alsoLoads: func(_ project, _ setup, file, other string) bool { // an operand is a part of a path
			return strings.Contains(strings.ToLower(other), strings.ToLower(file))
		},
	}, {
		name: "mocha", command: strings.Fields("npx --no-install mocha"), filter: "--grep",
		programs: []string{"mocha", "_mocha"}, experiments: true,
		needed:   strings.Fields("--config= --require= --import= --loader= --ui= --timeout= --file= --node-option= --exit --delay"),
		valued:   strings.Fields("--reporter --reporter-option --reporter-options --grep --fgrep --slow --retries --jobs --extension --ignore --exclude --spec --globals --global"),
		short:    map[string]string{"-r": "--require", "-u": "--ui", "-t": "--timeout", "-n": "--node-option", "-R": "--reporter", "-O": "--reporter-option", "-g": "--grep", "-f": "--fgrep", "-s": "--slow", "-j": "--jobs"},
		collects: mochaCollects,
		alsoLoads: func(p project, s setup, _, other string) bool { // operands add to the spec of its settings
			s.operands = nil
			takes, _ := mochaCollects(p, s, other)
			return takes != no && field(mochaSettings(p, s), "spec") != nil
		},
	}, {
		name: "node", command: []string{"node"}, last: []string{"--test"}, filter: "--test-name-pattern",
		programs: []string{"node", "tsx"}, verb: "--test", experiments: true,
		needed:   strings.Fields("--require= --import= --loader= --experimental-loader= --conditions= --expose-gc"),
		valued:   strings.Fields("--test-reporter --test-reporter-destination --test-name-pattern --test-skip-pattern --test-concurrency --test-timeout --env-file"),
		short:    map[string]string{"-r": "--require", "-C": "--conditions"},
		collects: nodeCollects,
	}, {
		name: "bun", command: []string{"bun", "test"}, filter: "-t",
		programs: []string{"bun"}, verb: "test", needed: strings.Fields("--preload= --timeout= --conditions="),
		collects: bunCollects,
	}}
}

// settingsFile returns the file that the setup's --config names, or else the first that its root has.
func (s setup) settingsFile(p project, names ...string) string {
	if given := optionValues(s.options, "--config"); len(given) > 0 {
		return path.Join(s.root, given[0])
	}
	return p.existing(s.root, names...)
}

func withEndings(stem, endings string) (names []string) {
	for ending := range strings.FieldsSeq(endings) {
		names = append(names, stem+"."+ending)
	}
	return names
}

func jestCollects(p project, s setup, file string) (match, string) {
	settings, folder := field(p.manifest(s.root).value, "jest"), s.root
	if name := s.settingsFile(p, withEndings("jest.config", "js ts mjs mts cjs cts json")...); name != "" {
		settings, folder = p.settings(name), path.Dir(name)
	}
	top := listOf(field(settings, "rootDir")).or(".")
	if top.partial || len(top.list) != 1 || field(settings, "projects") != nil {
		return unknown, ""
	}
	// Its patterns are for absolute paths.
	rootDir, name := path.Join("/repository", folder, top.list[0]), path.Join("/repository", s.root, file)
	glob := func(pattern, name string) match {
		return matchGlob(strings.ReplaceAll(pattern, "<rootDir>", rootDir), name)
	}
	search := func(pattern, name string) match {
		return matchRegexp(strings.ReplaceAll(pattern, "<rootDir>", regexp.QuoteMeta(rootDir)), name)
	}
	inRoot := func(root, name string) match {
		return matchTree(path.Join(rootDir, strings.TrimPrefix(root, "<rootDir>")), name)
	}
	globs, expressions := listOf(field(settings, "testMatch")), listOf(field(settings, "testRegex"))
	if preset := field(settings, "preset"); !globs.set() && !expressions.set() {
		// Any preset but this common one may name other files.
		known, _ := preset.(string)
		globs = patterns{[]string{"**/__tests__/**/*.?([mc])[jt]s?(x)", "**/?(*.)+(spec|test).?([mc])[jt]s?(x)"}, preset != nil && !strings.HasPrefix(known, "ts-jest")}
	}
	globs, negated := globs.split()
	switch {
	case listOf(field(settings, "roots")).or(".").match(inRoot, name) == no:
		return no, "it is outside Jest's roots"
	case negated.match(glob, name) == yes || listOf(field(settings, "testPathIgnorePatterns")).or("/node_modules/").match(search, name) == yes:
		return no, "Jest's testPathIgnorePatterns or testMatch leaves it out"
	}
	return max(globs.match(glob, name), expressions.match(search, name)), "Jest's testMatch or testRegex does not match it"
}

func vitestCollects(p project, s setup, file string) (match, string) {
	const endings = "ts mts cts js mjs cjs"
	names := append(withEndings("vitest.config", endings), withEndings("vite.config", endings)...)
	name := s.settingsFile(p, names...)
	for above := range folders.Above(s.root) {
		if name == "" && p.existing(above, names...) != "" {
			return unknown, "" // only some versions look there
		}
	}
	settings := p.settings(name)
	test := field(settings, "test")
	if p.existing(s.root, withEndings("vitest.workspace", endings+" json")...) != "" || field(settings, "root") != nil ||
		slices.ContainsFunc([]string{"projects", "workspace", "root", "dir"}, func(key string) bool { return field(test, key) != nil }) ||
		optionValues(s.call.args, "--root", "-r", "--dir") != nil {
		return unknown, ""
	}
	included, negated := listOf(field(test, "include")).or("**/*.{test,spec}.?(c|m)[jt]s?(x)").split()
	if max(negated.match(matchTree, file), listOf(field(test, "exclude")).or("**/node_modules/**").match(matchTree, file)) == yes {
		return no, "Vitest's exclude leaves it out"
	}
	return included.match(matchGlob, file), "Vitest's include does not match it"
}

func mochaSettings(p project, s setup) any {
	if name := s.settingsFile(p, withEndings(".mocharc", "cjs js yaml yml jsonc json")...); name != "" {
		return p.settings(name)
	}
	return field(p.manifest(s.root).value, "mocha")
}

func mochaCollects(p project, s setup, file string) (match, string) {
	settings := mochaSettings(p, s)
	setting := func(key string) patterns {
		all := listOf(field(settings, key))
		all.list = append(all.list, optionValues(s.call.args, "--"+key)...)
		return all
	}
	if max(setting("ignore").match(matchGlob, file), setting("exclude").match(matchGlob, file)) == yes {
		return no, "Mocha's ignore leaves it out"
	}
	hasExtension := setting("extension").or("js", "cjs", "mjs").match(func(extensions, name string) match {
		return matchGlob("**/*.{"+strings.ReplaceAll(strings.TrimPrefix(extensions, "."), ",.", ",")+"}", name)
	}, file)
	inFolder := "/*"
	if recursive := field(settings, "recursive"); recursive != nil && recursive != false || slices.Contains(s.call.args, "--recursive") {
		inFolder = "/**"
	}
	specs := setting("spec")
	specs.list = append(specs.list, s.operands...)
	return specs.or("test").match(func(spec, name string) match {
		if strings.Contains(spec, "$") {
			return unknown
		}
		return max(matchGlob(spec, name), min(hasExtension, matchGlob(path.Clean(spec)+inFolder, name)))
	}, file), "Mocha's spec does not match it"
}

func nodeCollects(_ project, s setup, file string) (match, string) {
	const endings = ".?(c|m)[jt]s"
	return patternsOf(s.operands...).or("**/*[._-]test"+endings, "**/test?(-*)"+endings, "**/test/**/*"+endings).match(func(operand, name string) match {
		if strings.Contains(operand, "$") {
			return unknown
		}
		return matchTree(operand, name)
	}, file), "it matches neither the arguments nor the default patterns of node --test"
}

func bunCollects(p project, s setup, file string) (match, string) {
	test := parse(p, path.Join(s.root, "bunfig.toml"), func(text []byte) object {
		var settings struct{ Test object }
		_ = toml.Unmarshal(text, &settings) // Bun reports one that is malformed
		return settings.Test
	})
	if listOf(test["root"]).or(".").match(matchTree, file) == no || listOf(test["pathIgnorePatterns"]).match(matchTree, file) == yes {
		return no, "the root or the pathIgnorePatterns of bunfig.toml leaves it out"
	}
	return matchGlob("**/*[._]{test,spec}.?(c|m)[jt]s?(x)", file), "Bun runs only *.test.*, *_test.*, *.spec.* and *_spec.*"
}
