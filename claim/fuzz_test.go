package claim_test

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
)

// A subject is normalised again whenever it is stored or passed on, so that must change nothing.
func FuzzSubject(f *testing.F) {
	for _, name := range []string{"(*T[K]).m", "a/b.go:T::m", "--x=y:z", "../x", "a b c/", "./:a:b", "-"} {
		f.Add(uint8(0), name, "")
	}
	f.Fuzz(func(t *testing.T, kind uint8, name, within string) {
		kinds := append([]claim.Kind{""}, claim.Kinds()...)
		once, err := claim.Subject{Kind: kinds[int(kind)%len(kinds)], Name: name, Within: within}.Normalize()
		if err != nil {
			return
		}
		require.True(t, once.Within == "" || filepath.IsLocal(once.Within), once.Within)
		twice, err := once.Normalize()
		require.NoError(t, err)
		require.Equal(t, once, twice)
	})
}

func FuzzProposal(f *testing.F) {
	f.Add(proposal)
	f.Add(`{"subject": {"name": "a:b"}, "world": {"tags": ["x"]}, "absent": ["w"], "gaps": ["g"], "tests": [{"path": "a", "line": 1}],
		"flow": [{"role": "producer", "path": "a/../b", "symbol": "(*T).m"}, {"role": "consumer", "path": "c", "via": "v"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		once, err := read(text)
		if err != nil {
			return
		}
		for _, c := range append(once.Locations, once.Flow...) {
			require.True(t, filepath.IsLocal(c.Path), c.Path)
		}
		written, err := json.Marshal(once)
		require.NoError(t, err)
		if twice, err := read(string(written)); utf8.ValidString(text) {
			require.NoError(t, err)
			require.Equal(t, once.Subject, twice.Subject)
			require.Equal(t, evidence.NeedOf(once), evidence.NeedOf(twice))
		}
	})
}
