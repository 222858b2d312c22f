// Package e2e tests the library from end to end, through its public API, on
// real repositories and stores. It has no code of its own.
package e2e
