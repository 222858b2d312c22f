package sqlite

import "context"

// writeEvidence is write, for a change to artifacts, certificates, claims or attempts.
func (s *Store) writeEvidence(ctx context.Context, do func(*conn) error) error {
	return s.write(ctx, do)
}
