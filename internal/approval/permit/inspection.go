package permit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
)

// A readOnlyOptions lists every option with which a program only reads and prints. Each
// list is separated by spaces. An option that is in none makes the command unrecognized.
type readOnlyOptions struct {
	// switches take no value, or take one only after "=".
	switches string
	// valued take a value that is never opened as a file.
	valued string
	// pattern lists the options that replace the first operand, which is otherwise a pattern and not a path.
	pattern string
	// counts allows a number as an option, as in "head -5".
	counts bool
}

const (
	grepSwitches = "-n -i -w -x -v -l -c -o -H -F -q -s --line-number --ignore-case --word-regexp --line-regexp --invert-match " +
		"--files-with-matches --files-without-match --count --only-matching --with-filename --no-filename --fixed-strings --quiet "
	grepValued = "-e -A -B -C -m --regexp --after-context --before-context --context --max-count "
	gitDiffs   = "-p -s -w -z --patch --no-patch --stat --numstat --shortstat --name-only --name-status --no-color --no-ext-diff " +
		"--no-textconv --unified --diff-filter --word-diff -U0 -U1 -U2 -U3 -U5 -U10 "
	gitCommits = "--oneline --pretty --format --date --abbrev-commit --decorate "
)

func optionsOf(program string) (readOnlyOptions, bool) {
	f, ok := map[string]readOnlyOptions{
		"cat":  {switches: "-n -b -s -A -E -T -v --number"},
		"head": {switches: "-q -v", valued: "-n -c --lines --bytes", counts: true},
		"tail": {switches: "-q -v", valued: "-n -c --lines --bytes", counts: true},
		"nl":   {valued: "-b -w -v"},
		"wc":   {switches: "-l -w -c -m --lines --words --bytes --chars"},
		"ls":   {switches: "-l -a -A -1 -d -F -h -p -R -r -S -t --all"},
		"pwd":  {},
		"sed":  {switches: "-n"},
		"grep": {switches: grepSwitches + "-r -E -P -G -I -L -h --recursive --extended-regexp --color",
			valued: grepValued + "--include --exclude --exclude-dir", pattern: "-e --regexp"},
		"rg": {switches: grepSwitches + "-S -N -I -U -P -u --files --hidden --no-ignore --smart-case --case-sensitive --no-heading " +
			"--heading --no-line-number --column --multiline --pcre2 --json --vimgrep --count-matches --trim --no-messages",
			valued:  grepValued + "-g -t -T -M --glob --iglob --type --type-not --max-depth --max-columns --max-filesize --sort --color",
			pattern: "-e --regexp --files"},
		"git status":    {switches: "-s -b -z --short --branch --porcelain --untracked-files"},
		"git ls-files":  {switches: "-c -m -o -s -z --cached --modified --others --stage --exclude-standard"},
		"git ls-tree":   {switches: "-r -d -l -t --name-only"},
		"git rev-parse": {switches: "--short --verify --abbrev-ref --show-toplevel"},
		"git blame":     {switches: "-s -w -l -e --porcelain", valued: "-L"},
		"git diff":      {switches: gitDiffs + "--cached --staged"},
		"git show":      {switches: gitDiffs + gitCommits},
		"git log": {switches: gitDiffs + gitCommits + "-i --follow --graph --reverse --no-merges --first-parent",
			valued: "-n -S -G -L --max-count --skip --since --until --author --grep", counts: true},
		"git grep": {switches: grepSwitches + "-E -P -I -L -h -p -W --untracked", valued: grepValued, pattern: "-e"},
	}[program]
	return f, ok
}

// inspection returns the paths that a command names, and an error unless it is a supported inspection.
func inspection(argv []string) (paths []string, err error) {
	program, args := argv[0], argv[1:]
	if program == "find" {
		return findPaths(args)
	}
	if program == "git" && len(args) > 1 && args[0] == "--no-pager" {
		args = args[1:]
	}
	if program == "git" && len(args) > 0 {
		program, args = "git "+args[0], args[1:]
	}
	f, ok := optionsOf(program)
	if !ok {
		return nil, fmt.Errorf("%.80q is not a known read-only command, or the exact command of a validated test", program)
	}
	options, operands, err := f.split(args)
	patternGiven := slices.ContainsFunc(options, func(option string) bool { return words.In(option, f.pattern) })
	switch {
	case program == "sed" && len(operands) > 0:
		if prints, _ := regexp.MatchString(`^((\d+|\$)(,(\+?\d+|\$))?p;? *)+$`, operands[0]); !prints {
			err = cmp.Or(err, errors.New("sed may only print ranges of lines, as in sed -n 10,20p"))
		}
		operands = operands[1:]
	case f.pattern != "" && !patternGiven && len(operands) > 0:
		operands = operands[1:]
	}
	return operands, err
}

// split reads arguments as getopt does. It goes on past an unknown option, to find the operands.
func (f readOnlyOptions) split(args []string) (options, operands []string, err error) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		var names []string
		var attached bool
		switch {
		case arg == "--":
			return options, append(operands, args[i+1:]...), err
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			operands = append(operands, arg)
			continue
		case words.In(arg, f.switches) || f.counts && strings.Trim(arg[1:], "0123456789") == "":
			options = append(options, arg)
			continue
		case strings.HasPrefix(arg, "--"):
			arg, _, attached = strings.Cut(arg, "=")
			names = []string{arg}
		default:
			names, attached = f.cluster(arg[1:])
		}
		for _, name := range names {
			if words.In(name, f.valued) && !attached {
				i++
			} else if !words.In(name, f.valued) && !words.In(name, f.switches) {
				err = cmp.Or(err, unsupported(name))
			}
		}
		options = append(options, names...)
	}
	return options, operands, err
}

// cluster returns the options in a run of letters, and whether the last has its value attached.
func (f readOnlyOptions) cluster(letters string) (names []string, attached bool) {
	for i := range len(letters) {
		name := "-" + letters[i:i+1]
		if names = append(names, name); !words.In(name, f.switches) {
			return names, i+1 < len(letters)
		}
	}
	return names, false
}

func unsupported(option string) error {
	return fmt.Errorf("%.80q is not known to be a read-only option", option)
}

// findPaths reads find's own grammar: starting points, then an expression.
func findPaths(args []string) (paths []string, err error) {
	const (
		operators = "( ) ! -not -a -and -o -or -print -print0 -prune -empty -quit"
		tests     = "-name -iname -path -ipath -regex -iregex -type -size -maxdepth -mindepth"
	)
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && !words.In(args[0], operators) {
		paths, args = append(paths, args[0]), args[1:]
	}
	for i := 0; i < len(args); i++ {
		if words.In(args[i], tests) {
			i++
		} else if !words.In(args[i], operators) {
			return paths, unsupported(args[i])
		}
	}
	return paths, nil
}
