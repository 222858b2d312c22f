// Package testplan derives the commands that run one test, or whole files of tests, in Python,
// JavaScript, Java, Kotlin, Ruby and PHP.
//
// A test gets a command only if the runner would collect it under the project's configuration.
// Configuration is read as data and never run. Where it is computed, a file's path decides whether
// it has tests.
//
// A planner is for one snapshot, and one goroutine at a time.
package testplan
