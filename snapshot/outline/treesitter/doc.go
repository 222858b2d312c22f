// Package treesitter outlines Rust, Python, TypeScript, JavaScript and Java, with Vue and Svelte components and notebooks.
//
// One engine reads them all. A language is a table that gives each kind of
// syntax node a role and a template, a file of built-in declarations, and its
// conventions for modules and test commands. No grammar is loaded until a file needs it.
//
// The parsers are C. In a build without cgo, [All] returns no language.
package treesitter
