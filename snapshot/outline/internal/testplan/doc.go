// Package testplan derives the commands that run one test, or whole files of
// them, for the runners of Python, JavaScript and Java.
//
// A test gets a command only if the project's own settings have the runner
// collect it. Settings are read as data and never run. Where they are computed,
// the path of a file decides whether it has tests.
//
// A planner is for one snapshot, and one goroutine at a time.
package testplan
