// Package benchmarks measures Needle against git, on copies of the Go
// distribution. Each figure is a ratio of two things timed in the same run.
//
//	go test ./benchmarks -bench .
package benchmarks
