package patchset

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"

	"github.com/needle/needle/internal/snapshot/nofollow"
	"github.com/needle/needle/snapshot/patch"
)

// maxFile is the size beyond which a file can be on neither side of a patch.
const maxFile = MaxContent + MaxDiff

// content is a file's text, or its absence.
type content struct {
	exists bool
	text   string
}

// place is the path of a file below a root. Its methods follow no symlink.
type place struct {
	root, path string
	// temporary is the name, in the same folder, that new content is written under.
	temporary string
	// perm, if set, is that of a file that is created.
	perm *fs.FileMode
	// durable has each write reach the disk before the next begins.
	durable bool
	step    func(name string)
}

func newPlace(root, path string) place {
	return place{root: root, path: path, temporary: temporaryName(), step: func(string) {}}
}

func temporaryName() string { return ".needle-" + rand.Text() + ".tmp" }

// inFolder calls do with the folder that contains a path, and the name in it.
func (p place) inFolder(file string, do func(dir *os.Root, name string) error) error {
	folder, name := path.Split(file)
	dir, err := nofollow.Folder(p.root, folder)
	if err == nil {
		defer func() { _ = dir.Close() }()
		err = do(dir, name)
	}
	if errors.Is(err, nofollow.ErrInTheWay) {
		return refuse(patch.PathConflict, p.path, "cannot be reached as a regular file: a symlink, a folder or another file is in the way")
	}
	return err
}

// read returns what is there, cut just past maxFile, and its permissions.
func (p place) read() (found content, perm fs.FileMode, err error) {
	err = p.inFolder(p.path, func(dir *os.Root, name string) error {
		file, info, err := nofollow.Content(dir, name)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if !info.Mode().IsRegular() {
			return nofollow.ErrInTheWay
		}
		data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
		found, perm = content{exists: true, text: string(data)}, info.Mode()
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return found, perm, err
}

// expect returns the file's permissions, or a refusal if it is not as wanted.
func (p place) expect(wanted content) (fs.FileMode, error) {
	found, perm, err := p.read()
	switch {
	case err != nil || found == wanted:
		return perm, err
	case !wanted.exists:
		return 0, refuse(patch.PathConflict, p.path, "is to be created, but already exists")
	default:
		return 0, refuse(patch.Drift, p.path, "has changed since the patch was made")
	}
}

// swap puts one content in the place of another, in one step. A file that is
// there keeps its permissions.
func (p place) swap(from, to content, executable bool) error {
	perm, err := p.expect(from)
	switch {
	case err != nil:
		return err
	case !to.exists:
		return p.remove(p.path)
	case from.exists:
		p.perm = &perm
	}
	if err := p.makeFolders(); err != nil {
		return err
	}
	return p.inFolder(p.path, func(dir *os.Root, name string) error {
		err := p.writeTemporary(dir, to.text, executable)
		if err == nil {
			p.step("staged " + p.path)
			_, err = p.expect(from) // a save may have come while the disk was written
		}
		if err == nil {
			err = dir.Rename(p.temporary, name)
		}
		if err != nil {
			_ = dir.Remove(p.temporary)
			return err
		}
		return p.syncFolder(dir)
	})
}

func (p place) writeTemporary(dir *os.Root, text string, executable bool) error {
	perm := fs.FileMode(0o666) // less the umask
	if p.perm != nil {
		perm = 0o600
	} else if executable {
		perm = 0o777
	}
	file, err := dir.OpenFile(p.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	p.step("opened " + p.path)
	_, err = file.WriteString(text)
	if err == nil && p.perm != nil {
		err = file.Chmod(*p.perm)
	}
	if err == nil && p.durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// missingFolders returns the folders on the way that are not there, outermost first.
func (p place) missingFolders() (missing []string) {
	for folder := range prefixes(path.Dir(p.path)) {
		err := p.inFolder(folder, func(dir *os.Root, name string) error {
			_, err := dir.Lstat(name)
			return err
		})
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, folder)
		}
	}
	return missing
}

func (p place) makeFolders() error {
	for _, folder := range p.missingFolders() {
		err := p.inFolder(folder, func(dir *os.Root, name string) error {
			if err := dir.Mkdir(name, 0o777); err != nil {
				return err
			}
			return p.syncFolder(dir)
		})
		if err != nil {
			return err
		}
		p.step("made " + folder)
	}
	return nil
}

// remove deletes a file or an empty folder, if it is there.
func (p place) remove(file string) error {
	err := p.inFolder(file, func(dir *os.Root, name string) error {
		_, err := dir.Lstat(name) // a read-only file system refuses to remove even what is not there
		if err == nil {
			err = dir.Remove(name)
		}
		if err != nil {
			return err
		}
		return p.syncFolder(dir)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// removeIfEmpty deletes a folder, unless something has been put in it or in its place.
func (p place) removeIfEmpty(folder string) {
	_ = p.inFolder(folder, func(dir *os.Root, name string) error {
		if info, err := dir.Lstat(name); err != nil || !info.IsDir() {
			return err
		}
		return errors.Join(dir.Remove(name), p.syncFolder(dir))
	})
}

func (p place) syncFolder(dir *os.Root) error {
	if !p.durable || runtime.GOOS == "windows" { // which cannot flush a folder
		return nil
	}
	folder, err := dir.Open(".")
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
