//go:build cgo

package treesitter

import (
	"path"
	"regexp"
	"strings"
)

// A tsconfig is what a tsconfig.json or a jsconfig.json says of where imports lead.
type tsconfig struct {
	// base is the folder that paths start from, and bare imports too if rooted is set.
	base   string
	rooted bool
	// paths has pairs of a pattern and the first place that it stands for.
	paths [][]string
}

// tsconfigOf reads the configuration nearest to a file. Its two settings are picked
// out of the text, since these files have comments and trailing commas.
func (p *packages) tsconfigOf(file string) *tsconfig {
	for folder := range foldersAbove(file) {
		name, ok := p.existing(folder+"/tsconfig.json", folder+"/jsconfig.json")
		if !ok {
			continue
		}
		if p.configs[name] == nil {
			text, _ := p.text(name)
			p.configs[name] = parseTsconfig(folder, string(text))
		}
		return p.configs[name]
	}
	return &tsconfig{}
}

func parseTsconfig(folder, text string) *tsconfig {
	// What is left open runs to the end, which keeps the search linear.
	text = regexp.MustCompile(`("(?:[^"\\]|\\.)*"?)|//.*|(?s:/\*.*?(?:\*/|$))`).ReplaceAllString(text, "$1")
	c := &tsconfig{base: folder}
	if m := regexp.MustCompile(`"baseUrl"\s*:\s*"([^"]*)"`).FindStringSubmatch(text); m != nil {
		c.base, c.rooted = path.Join(folder, m[1]), true
	}
	paths := regexp.MustCompile(`"paths"\s*:\s*\{[^}]*`).FindString(text)
	for _, m := range regexp.MustCompile(`"([^"]+)"\s*:\s*\[\s*"([^"]+)"`).FindAllStringSubmatch(paths, -1) {
		c.paths = append(c.paths, m[1:])
	}
	return c
}

// resolve returns the path that an import stands for, if any. As in TypeScript, the pattern with the longest start wins.
func (c *tsconfig) resolve(specifier string) (string, bool) {
	target, longest := specifier, -1
	for _, pair := range c.paths {
		start, wild := strings.CutSuffix(pair[0], "*")
		if rest, ok := strings.CutPrefix(specifier, start); ok && (wild || rest == "") && len(start) > longest {
			target, longest = strings.Replace(pair[1], "*", rest, 1), len(start)
		}
	}
	return path.Join(c.base, target), c.rooted || longest >= 0
}
