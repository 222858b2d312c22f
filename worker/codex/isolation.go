package codex

import (
	"fmt"
	"maps"
	"slices"
)

// checkConfig compares the configuration that the server has in effect with the
// one that it was given. A machine's own Codex settings can add to it, or overrule it.
func checkConfig(asked, effective object) error {
	for _, key := range []string{"mcp_servers", "notify", "developer_instructions"} {
		if value := fmt.Sprint(effective[key]); !slices.Contains([]string{"<nil>", "map[]", "[]", ""}, value) {
			return notIsolated("this machine's Codex settings add " + key)
		}
	}
	// The report leaves out some keys. That the server knows them follows from --strict-config.
	return checkValues("", asked, effective, false)
}

// checkThread checks the reply to thread/start.
func checkThread(reply object) error {
	return checkValues("", object{
		"approvalPolicy": "never", "instructionSources": []any{},
		"sandbox": object{"type": "readOnly", "networkAccess": false},
		"thread":  object{"ephemeral": true, "environments": []any{}},
	}, reply, true)
}

// checkValues returns an error for the first value that is reported otherwise than it was asked for.
func checkValues(prefix string, asked, reported object, required bool) error {
	for _, key := range slices.Sorted(maps.Keys(asked)) {
		got, present := reported[key]
		if inner, nested := asked[key].(object); nested {
			within, _ := got.(object)
			if err := checkValues(prefix+key+".", inner, within, required); err != nil {
				return err
			}
		} else if (present || required) && fmt.Sprint(got) != fmt.Sprint(asked[key]) {
			return notIsolated(fmt.Sprintf("it reports %s%s as %v, not %v", prefix, key, got, asked[key]))
		}
	}
	return nil
}

func notIsolated(why string) error {
	return fmt.Errorf("refusing a Codex that lacks the isolation that was asked for: %s", why)
}
