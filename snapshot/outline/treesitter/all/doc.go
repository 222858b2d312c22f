// Package all has every language that Needle reads with tree-sitter. Importing it links all their grammars.
package all
