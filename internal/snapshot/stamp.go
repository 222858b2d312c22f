package snapshot

import (
	"errors"
	"io/fs"
	"syscall"
	"time"

	"github.com/needle/needle/internal/snapshot/nofollow"
)

const (
	// Kernels stamp files from a clock that moves in ticks of up to 16 ms.
	fineTick = 40 * time.Millisecond
	// File systems that keep no fractions round to as much as two seconds.
	coarseTick = 2*time.Second + fineTick
	// maxSkew is how far a file server's clock is taken to run ahead. Times
	// beyond it are left from a wrong clock, and no write will repeat them.
	maxSkew = time.Hour
)

// stamp is what stat says about a file or folder. The zero stamp stands for
// one that is absent.
type stamp struct {
	size, mtime, ctime int64
	inode              uint64
	mode               fs.FileMode
	// racy is set, as git calls an entry racily clean, if a write that came
	// just after the stamp was taken could have left it unchanged.
	racy bool
}

// withRacy sets racy. It must be called before the content is read. Only ctime
// counts, as programs set mtime to what they like.
func (s stamp) withRacy() stamp {
	tick := fineTick
	if s.ctime%int64(time.Second) == 0 {
		tick = coarseTick
	}
	age := time.Since(time.Unix(0, s.ctime))
	s.racy = -maxSkew < age && age < tick
	return s
}

func (s stamp) same(other stamp) bool {
	s.racy = other.racy
	return s == other
}

// stillValid reports whether content that was read under s is still there.
func (s stamp) stillValid(now stamp) bool { return !s.racy && s != stamp{} && s.same(now) }

// gone reports whether err means that a path leads to nothing any more.
func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.ELOOP) || errors.Is(err, ErrChanged) || errors.Is(err, nofollow.ErrInTheWay)
}
