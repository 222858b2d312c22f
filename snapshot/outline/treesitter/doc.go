// Package treesitter outlines Rust, Python, TypeScript, JavaScript and Java.
//
// One engine reads them all. A language is a table that gives each kind of
// syntax node a role, a few lists of words, and its conventions for modules
// and test commands. No grammar is loaded until a file needs it.
//
// The parsers are C. In a build without cgo, [All] returns no language.
package treesitter
