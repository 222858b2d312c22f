// Package treesitter outlines Rust, Python, TypeScript, JavaScript and Java, with Vue and Svelte components and notebooks.
//
// To import it is to link all their grammars. Each language also has a package of its own below this one, which links
// only that language's. No grammar is loaded until a file needs it.
//
// The parsers are C. In a build without cgo, [All] returns no language.
package treesitter
