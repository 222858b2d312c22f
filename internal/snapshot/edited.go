package snapshot

import (
	"context"
	"slices"
)

// Edited returns a snapshot of what the checkout holds now, by the rules of
// [Checkout.Changes]. It reads from the checkout, and so lasts until Close.
func (c *Checkout) Edited(ctx context.Context) (*Snapshot, error) {
	changes, err := c.Changes(ctx)
	if err != nil {
		return nil, err
	}
	changed := map[string]bool{}
	var entries []*entry
	for _, change := range changes {
		if changed[change.Path] = true; change.After != nil && !credential(change.Path) {
			entries = append(entries, &entry{File: *change.After, words: everyWord()})
		}
	}
	entries = append(entries, keep(c.snapshot.entries, func(e *entry) bool { return !changed[e.Path] })...)
	slices.SortFunc(entries, byPath)

	// It is no generation of the worktree, so it must share no memo with one.
	t := c.snapshot.tree
	apart := &Tree{root: t.root, editOf: t, gitHistory: t.gitHistory, memos: newMemos(), log: t.log, loadWords: t.loadWords, rules: rules{excluded: t.rules.excluded}}
	edited := newSnapshot(apart, content{entries: entries, credentials: c.snapshot.credentials, absent: c.snapshot.absent}, history{})
	edited.copied = c.Dir
	return edited, nil
}
