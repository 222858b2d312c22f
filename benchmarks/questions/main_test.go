package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
)

func TestQuestionsAreDrawnFromFixesAndMeasuredBeforeThem(t *testing.T) {
	repo := testrepo.New(t, `
-- money.py --
def round_price(price):
    # Two places.
    return int(price)
-- mail.py --
def send(letter):
    post(letter)
`)
	commit := func(subject string) { repo.Git("commit", "--quiet", "--all", "--message="+subject) }
	repo.Replace("money.py", "def ", "import math\n\ndef ")
	commit("Import what will be needed")
	repo.Replace("money.py", "int(price)", "round(price, 2)")
	commit("Fix prices that are rounded down")
	repo.Replace("mail.py", "post(letter)", "post(letter, stamp)")
	commit("Fix parcels that never arrive")

	var drawn, report bytes.Buffer
	require.NoError(t, run(t.Context(), &drawn, settings{draw: 5, since: 10}, []string{repo.Dir}))
	var questions []question
	require.NoError(t, json.Unmarshal(drawn.Bytes(), &questions))
	require.Len(t, questions, 2)
	assert.ElementsMatch(t, []truth{{"money.py", 3}, {"mail.py", 2}}, append(questions[0].Truth, questions[1].Truth...))

	file := filepath.Join(t.TempDir(), "questions.json")
	require.NoError(t, os.WriteFile(file, drawn.Bytes(), 0o600))
	require.NoError(t, run(t.Context(), &report, settings{}, []string{repo.Dir, file}))
	assert.Contains(t, report.String(), "line 1 of 2 (50%)")
	assert.ErrorContains(t, run(t.Context(), &report, settings{}, []string{testrepo.New(t, "-- a --\n").Dir, file}), "none of the commits that the 2 questions")
}
