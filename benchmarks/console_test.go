package benchmarks

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/approval"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/approval/permit"
	"github.com/needle/needle/internal/needletest/changetest"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
)

// Target: each page in under 50 ms, over HTTP, with 100,000 artifacts stored. The latest of them are real,
// and are judged against the tree. first-ms is the first view, before which the process had not judged them.
func BenchmarkConsole(b *testing.B) {
	eachTree(b, func(b *testing.B, t *tree) {
		model := changetest.New(b)
		options := &needle.Options{StateDir: b.TempDir(), Worker: model.Worker}
		artifact := fillState(b, t, options.StateDir)
		n := needletest.Open(b, t.dir(b), options)
		change := model.Verified(n, map[string]string{"notes.txt": strings.Repeat("One of the 500 lines of a change.\n", 500)})
		get := serveConsole(b, t.dir(b), options.StateDir)
		for _, page := range [][3]string{
			{"overview", "/?days=90", "Lookups a day"}, {"evidence", "/evidence", "fresh"},
			{"search", "/evidence?q=handshake", "fresh"}, {"search-no-match", "/evidence?q=absent", "No evidence matches"},
			{"search-oldest", "/evidence?q=stored0x", "Stored0x"}, {"artifact", "/evidence/" + artifact, "TestHandshakeRace"},
			{"approvals", "/approvals", "declined"}, {"changes", "/changes", "verified"},
			{"change", "/changes/" + change.ID, "500 lines"}, {"claims", "/claims", "Claims"},
			{"ask", "/ask?q=how+often+does+the+client+retry", "fetcher/client.go"},
		} {
			b.Run(page[0], func(b *testing.B) {
				first := get(b, page[1], page[2])
				var times []time.Duration
				for b.Loop() {
					times = append(times, get(b, page[1], page[2]))
				}
				slices.Sort(times)
				b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
				b.ReportMetric(times[0].Seconds()*1000, "best-ms")
				b.ReportMetric(first.Seconds()*1000, "first-ms")
			})
		}
	})
}

// fillState stores made-up artifacts, counts and requests, and then real artifacts. It returns the ID of one of those.
func fillState(b *testing.B, t *tree, state string) string {
	ctx, n := b.Context(), needletest.Open(b, t.dir(b), &needle.Options{StateDir: state})
	defer n.Close()
	stats, err := n.Stats(ctx)
	require.NoError(b, err)
	database, err := sqlite.Open(ctx, filepath.Join(state, "needle.db"))
	require.NoError(b, err)
	defer database.Close()
	for i := range 100 {
		batch := make([]*certificate.Certificate, 1000)
		for j := range batch {
			batch[j] = storefixture.Certificate(stats.Repository, fmt.Sprintf("Fixture.Stored%dx", 1000*i+j), 1)
		}
		require.NoError(b, database.Put(ctx, storefixture.Attempt(stats.Repository, "fill"), batch))
		counters := map[string]int64{"ExactHit": 900, "Miss": 100, "tokens saved": 1e6}
		require.NoError(b, database.Count(ctx, store.Tally{Repository: stats.Repository, At: time.Now().AddDate(0, 0, -i), Counters: counters}))
		request := approval.Request{Repository: stats.Repository, Payload: approval.Payload{Argv: []string{"make"}}, Class: approval.Unrecognized}
		_, err := permit.Gate{Inbox: database}.Decide(ctx, request, true)
		require.NoError(b, err)
	}
	stored := 0
	for line := range strings.Lines(run(b, t.dir(b), "git", "grep", "-hoP", `^func \(\w+ \*\K\w+\) \w+`, "--", "*/tls/*.go", "tls/*.go")) {
		if stored < 100 && needletest.Resolve(b, n, needle.Locate("tls."+strings.Replace(line, ") ", ".", 1))).Complete() {
			stored++
		}
	}
	require.Equal(b, 100, stored)
	return needletest.Resolve(b, n, needle.Tests("tls.Conn.Handshake")).Evidence[0].ID
}

// serveConsole returns a function that times one page, which must hold some text.
func serveConsole(b *testing.B, dir, state string) func(b *testing.B, path, want string) time.Duration {
	server := exec.Command(cli(b), "serve", "--json", "--state", state, "-C", dir)
	stdout, err := server.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, server.Start())
	b.Cleanup(func() {
		require.NoError(b, server.Process.Signal(os.Interrupt))
		require.NoError(b, server.Wait())
	})
	var link struct{ URL string }
	require.NoError(b, json.NewDecoder(stdout).Decode(&link))
	origin, token, _ := strings.Cut(link.URL, "/?")
	jar, err := cookiejar.New(nil)
	require.NoError(b, err)
	client := &http.Client{Jar: jar}
	get := func(b *testing.B, path, want string) time.Duration {
		start := time.Now()
		response, err := client.Get(origin + path)
		require.NoError(b, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		took := time.Since(start)
		require.NoError(b, err)
		require.Contains(b, string(page), want)
		return took
	}
	get(b, "/?"+token, "Overview")
	return get
}
