//go:build cgo

package testplan

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A manifest is a package.json.
type manifest struct{ value any }

func (p project) manifest(folder string) manifest {
	return manifest{p.settings(path.Join(folder, "package.json"))}
}

// table returns one of the manifest's objects.
func (m manifest) table(name string) object {
	o, _ := field(m.value, name).(object)
	return o
}

func (m manifest) dependsOn(name string) bool {
	return m.table("dependencies")[name] != nil || m.table("devDependencies")[name] != nil
}

// A call is the arguments that one of a manifest's scripts gives a runner.
type call struct {
	// program is what the script calls the runner.
	program string
	args    []string
	// main marks a call in the script named test.
	main bool
}

// calls finds a runner in each script, behind any wrapper such as c8 or cross-env. Those of the main script are first.
func (m manifest) calls(r nodeRunner) (calls []call) {
	scripts := m.table("scripts")
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		line, _ := scripts[name].(string)
		if !strings.Contains(line, r.verb) || !slices.ContainsFunc(r.programs, func(program string) bool { return strings.Contains(line, program) }) {
			continue
		}
		for _, words := range commands(line) {
			i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(r.programs, strings.TrimSuffix(path.Base(word), ".js")) })
			if i < 0 || r.verb != "" && !slices.Contains(words[i:], r.verb) {
				continue
			}
			at := len(calls)
			if name == "test" {
				at = 0
			}
			calls = slices.Insert(calls, at, call{path.Base(words[i]), words[i+1:], name == "test"})
		}
	}
	return calls
}

// commands returns the words of each simple command in a line of shell, without quotes. Nothing is expanded.
func commands(line string) (found [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			var words []string
			for _, word := range call.Args {
				words = append(words, strings.NewReplacer(`"`, "", "'", "").Replace(line[word.Pos().Offset():word.End().Offset()]))
			}
			found = append(found, words)
		}
	}
	return found
}

// optionValues returns what some arguments give an option, as "--name value" or "--name=value".
func optionValues(args []string, names ...string) (values []string) {
	for i, arg := range args {
		if name, value, joined := strings.Cut(arg, "="); joined && slices.Contains(names, name) {
			values = append(values, value)
		} else if slices.Contains(names, arg) && i+1 < len(args) {
			values = append(values, args[i+1])
		}
	}
	return values
}

// read splits a call into the options that a test needs in order to load, each as one word, and the operands.
// A script's other options only say how to report, or select tests.
func (c call) read(r nodeRunner) (needed, operands []string) {
	for i := 0; i < len(c.args); i++ {
		name, value, valued := strings.Cut(c.args[i], "=")
		if !strings.HasPrefix(name, "-") {
			if c.args[i] != r.verb {
				operands = append(operands, c.args[i])
			}
			continue
		}
		if long, ok := r.short[name]; ok {
			name = long
		}
		if !valued && i+1 < len(c.args) && (slices.Contains(r.valued, name) || slices.Contains(r.needed, name+"=")) {
			i++
			value, valued = c.args[i], true
		}
		if valued {
			name += "="
		}
		if (slices.Contains(r.needed, name) || r.experiments && strings.HasPrefix(name, "--experimental-")) && !strings.Contains(value, "$") {
			needed = append(needed, name+value)
		}
	}
	return needed, operands
}
