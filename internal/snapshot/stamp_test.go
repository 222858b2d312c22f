package snapshot

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Recent kernels give each write that follows a stat a time of its own, so the
// rule for racy stamps cannot be seen through real files.
func TestAStampVouchesOnlyOnceItsTickIsOver(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		changed    time.Time
		stillValid bool
	}{
		"a second ago":         {now.Add(-time.Second).Truncate(time.Millisecond).Add(1), true},
		"in whole seconds":     {now.Truncate(time.Second), false},
		"by a clock that runs": {now.Add(time.Minute), false},
		"by a broken clock":    {now.AddDate(1, 0, 0), true},
	} {
		st := stamp{ctime: c.changed.UnixNano(), mtime: now.UnixNano()}
		require.Equal(t, c.stillValid, st.withRacy().stillValid(st), name)
	}
}

func TestAYoungRuleFileIsJudgedByContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ignore")
	require.NoError(t, os.WriteFile(path, []byte("a\n"), 0o600))
	st, err := lstat(path)
	require.NoError(t, err)
	st.racy = true
	require.False(t, (&ruleFile{stamp: st, sum: contentSum(path)}).check(path))
	require.True(t, (&ruleFile{stamp: st, sum: 1}).check(path))
}
