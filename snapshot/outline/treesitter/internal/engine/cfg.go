//go:build cgo

package engine

import (
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
)

// maxCondition is the length of the longest condition. A file with a longer one is plain text.
const maxCondition = 16 << 10

// condition joins a scope's condition and some cfg attributes into one predicate, without white space.
func (r *reader) condition(in *scope, attributes []*node) string {
	var own string
	for _, attribute := range attributes {
		if tree := attribute.first("attribute/arguments"); tree != nil && attribute.lastName() == "cfg" {
			own = bothConditions(own, "all"+strings.Join(strings.Fields(tree.text), ""))
		}
		if len(in.build)+len(own) > maxCondition {
			r.visits = -1
			return ""
		}
	}
	return bothConditions(in.build, own)
}

func bothConditions(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return "all(" + a + "," + b + ")"
}

// A truth is what is known of a predicate.
type truth int

const (
	never truth = iota
	maybe
	always
)

// evaluate reads one predicate from the start of a condition, and returns the rest.
func evaluate(condition string, atom func(string) truth) (truth, string) {
	end := strings.IndexAny(condition, "(),")
	if end < 0 {
		end = len(condition)
	}
	name, rest := condition[:end], condition[end:]
	if !strings.HasPrefix(rest, "(") {
		return atom(name), rest
	}
	least, most := always, never
	for rest = rest[1:]; rest != "" && rest[0] != ')'; rest = strings.TrimPrefix(rest, ",") {
		var t truth
		t, rest = evaluate(rest, atom)
		least, most = min(least, t), max(most, t)
	}
	rest = strings.TrimPrefix(rest, ")")
	switch name {
	case "any":
		return most, rest
	case "not":
		return always - least, rest
	}
	return least, rest
}

// onlyInTests reports whether a condition is false without "test", whatever its other predicates
// are.
func onlyInTests(condition string) bool {
	t, _ := evaluate(condition, func(name string) truth {
		if name == "test" {
			return never
		}
		return maybe
	})
	return t == never
}

// platformHas evaluates a cfg predicate about the target platform.
func platformHas(world claim.World, key, value string) bool {
	const names = "darwin=macos amd64=x86_64 arm64=aarch64 386=x86 wasm=wasm32 ppc64=powerpc64 ppc64le=powerpc64 loong64=loongarch64"
	is := func(own string) bool { return own == value || words.In(own+"="+value, names) }
	family := "unix"
	if world.Arch == "wasm" {
		family = "wasm"
	} else if world.OS == "windows" {
		family = "windows"
	}
	switch key {
	case "unix", "windows":
		return key == family
	case "target_family":
		return value == family
	case "target_os":
		return is(world.OS)
	case "target_arch":
		return is(world.Arch)
	case "target_env":
		return words.In(world.OS+"="+value, "linux=gnu windows=msvc")
	case "target_vendor":
		return words.In(world.OS+"="+value, "darwin=apple ios=apple windows=pc linux=unknown")
	case "target_pointer_width":
		return (value == "32") == words.In(world.Arch, "386 arm mips mipsle wasm") && value != "16"
	case "target_endian":
		return (value == "big") == words.In(world.Arch, "mips mips64 ppc64 s390x")
	}
	return key == "debug_assertions" || key == "target_has_atomic" || key == "true" || key == "panic" && value == "unwind"
}
