// Package treesitter outlines Rust, Python, TypeScript, JavaScript and Java, with Vue and Svelte components and notebooks.
//
// Importing it links all their grammars. Each language also has its own package below this one, which links only that
// grammar. No grammar is loaded until a file needs it.
//
// The parsers are C. In a build without cgo, [All] returns no language.
package treesitter
