package snapshot_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestFilesIn(t *testing.T) {
	r := testrepo.Plain(t, `
-- cmd/a.go --
opts.DryRun = target
-- cmd/sub/a.go --
DRY_RUN, café
-- cmd.md --
--dry-run
-- cmd2/empty --
`)
	r.Write("binary", "DryRun\x00")
	s := once(t, r.Dir, "")
	for _, c := range []struct {
		within      string
		words, want []string
	}{
		{"", []string{"dry_run"}, []string{"cmd/a.go", "cmd/sub/a.go"}},
		{"", []string{"Dry-Run"}, []string{"cmd.md"}},
		{"", []string{"dryrun", "target"}, []string{"cmd/a.go"}},
		{"", []string{"get"}, nil},
		{"", []string{"café"}, []string{"cmd/sub/a.go"}},
		{"", []string{"文_"}, []string{"cmd.md", "cmd/a.go", "cmd/sub/a.go", "cmd2/empty"}},
		{"cmd", nil, []string{"cmd/a.go", "cmd/sub/a.go"}},
		{"cmd/sub/", []string{"DryRun"}, []string{"cmd/sub/a.go"}},
		{"binary", nil, []string{"binary"}},
		{"cm", nil, nil},
	} {
		require.Equal(t, c.want, paths(s.FilesIn(c.within, c.words...)), "%q in %q", c.words, c.within)
	}
	require.Equal(t, []string{"cmd/a.go", "cmd/sub/a.go"}, paths(s.Named("a.go")))
	require.Empty(t, s.Named(".go"))
}

func TestNoTokenIsMissed(t *testing.T) {
	r := testrepo.Plain(t, "")
	tree := open(t, r.Dir, nil)
	token := regexp.MustCompile(`\w+`)
	rapid.Check(t, func(t *rapid.T) {
		// The padding puts the text across the boundary of two reads.
		padding := strings.Repeat(" ", rapid.IntRange(32<<10-30, 32<<10).Draw(t, "padding"))
		text := rapid.StringMatching(`[a-cA-C0-9_ .é\x00]{0,60}`).Draw(t, "text")
		r.Write("f", padding+text)
		for _, word := range token.FindAllString(text, -1) {
			require.Len(t, take(t, tree).FilesIn("", strings.ToUpper(word)+"_"), 1, word)
		}
	})
}

func numbered(prefix string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%s%d ", prefix, i)
	}
	return text.String()
}

func TestFalsePositivesAreRare(t *testing.T) {
	const files, queries = 100, 1000
	r := testrepo.Plain(t, "")
	for i := range files {
		r.Write(fmt.Sprint(i), numbered(fmt.Sprint("file", i, "word"), 1+i*10))
	}
	s, wrong := once(t, r.Dir, ""), 0
	for word := range strings.FieldsSeq(numbered("absent", queries)) {
		wrong += len(s.FilesIn("", word))
	}
	require.Less(t, wrong, files*queries*2/1000)
}

func TestAFileTooLargeToReadStillHoldsItsWords(t *testing.T) {
	r := testrepo.Plain(t, "")
	r.Write("large", strings.Repeat("filler ", 2000))
	file, err := os.OpenFile(r.Path("large"), os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = file.WriteAt([]byte("last"), snapshot.MaxRead)
	require.NoError(t, err)
	require.NoError(t, file.Close())

	s := once(t, r.Dir, "")
	found := s.FilesIn("", "last")
	require.Len(t, found, 1)
	_, err = s.Read(found[0])
	require.ErrorIs(t, err, snapshot.ErrTooLarge)
}
