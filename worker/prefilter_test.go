package worker

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPrefilterSparesOnlyFilesWithNoMatch(t *testing.T) {
	contents := []string{"", "dryRun := true", "DRY_RUN", "func Serve()", "ſerve", "\u212aeep", "café", "a\xffb", "retry", "ac"}
	for _, pattern := range []string{`(?i)dry_?run`, `\bServe\(`, `(?i)serve`, `(?i)keep`, `retry|Serve`, `retry|.`, `(?i)CAFÉ`, `a(bb)?c`, `a(bb)*c`, `a\x{fffd}b`, `(try)+$`, `x{0}`} {
		for _, content := range contents {
			if regexp.MustCompile(pattern).MatchString(content) {
				assert.True(t, newPrefilter(pattern).passes([]byte(content)), "%s in %q", pattern, content)
			}
		}
	}
	for _, pattern := range []string{`(?i)dry_?run`, `\bServe\(`, `retry|Serve`} {
		assert.False(t, newPrefilter(pattern).passes([]byte("func main() {}")), pattern)
	}
}
