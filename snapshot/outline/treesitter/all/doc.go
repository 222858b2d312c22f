// Package all has every language that Needle reads with tree-sitter. A host that names it links all their grammars.
package all
