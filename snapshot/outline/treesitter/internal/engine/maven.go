//go:build cgo

package engine

import (
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/testplan"
)

type maven struct {
	project
	*testplan.Java
	// folders has those with Java files. It is listed when first needed.
	folders []string
}

func newMaven(files parsed.Files, world claim.World) outline.Project {
	return &maven{project: project{files, world}, Java: testplan.NewJava(files)}
}

func (*maven) Package(file string) string { return path.Dir("/" + file)[1:] }

func (*maven) Name(file string) string { return dotted(path.Dir(file)+"/x", "x") }

func (*maven) IsTest(file string) bool {
	return !strings.Contains("/"+file, "/src/main/") && inFolder(file, "test tests testFixtures javatests")
}

func (m *maven) Import(from, name string) (string, bool) {
	if folders := m.Folders(from, name); len(folders) > 0 {
		return folders[0], true
	}
	return "", false
}

// Folders returns the folders of a class or a package, nearest to the file first.
func (m *maven) Folders(from, name string) (nearest []string) {
	suffix := "/" + strings.ReplaceAll(name, ".", "/")
	var found []string
	if class := path.Base(suffix); isCapital(class) {
		for _, file := range m.files.Named(class + ".java") {
			if strings.HasSuffix("/"+file.Path, suffix+".java") {
				found = append(found, m.Package(file.Path))
			}
		}
	} else {
		for _, folder := range m.listFolders() {
			if (strings.HasSuffix(folder, suffix) || folder == suffix[1:]) && folder != m.Package(from) && (m.IsTest(from) || !m.IsTest(folder+"/x")) {
				found = append(found, folder)
			}
		}
	}
	unusual := func(folder string) bool { return !strings.HasSuffix(folder, "/java"+suffix) }
	if slices.ContainsFunc(found, unusual) { // such as a folder of templates
		found = slices.Concat(slices.DeleteFunc(slices.Clone(found), unusual), found)
	}
	for above := range folders.Above(from) {
		for _, folder := range found {
			if (above == "." || strings.HasPrefix(folder+"/", above+"/")) && !slices.Contains(nearest, folder) {
				nearest = append(nearest, folder)
			}
		}
	}
	return nearest
}

func (m *maven) listFolders() []string {
	if m.folders == nil {
		for _, file := range m.files.FilesIn("") {
			if path.Ext(file.Path) == ".java" {
				m.folders = append(m.folders, m.Package(file.Path))
			}
		}
		slices.Sort(m.folders)
		m.folders = slices.Compact(m.folders)
	}
	return m.folders
}
