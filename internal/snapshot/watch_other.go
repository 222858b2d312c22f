//go:build !linux

package snapshot

import "errors"

// watcher is never made here. Other systems deliver events some time after the
// write, so an empty queue proves nothing.
type watcher struct{}

func newWatcher(string) (*watcher, error) { return nil, errors.New("only Linux can watch") }

func (*watcher) follow(*folder, string) error { return errors.ErrUnsupported }
func (*watcher) listen(string) error          { return errors.ErrUnsupported }
func (*watcher) anchor(string)                {}
func (*watcher) forget(*folder)               {}
func (*watcher) quiet() bool                  { return false }
func (*watcher) drain(func(event)) bool       { return false }
func (*watcher) close() error                 { return nil }
