package main

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// goModules lists the folders of a clone's modules, less those that the go command ignores.
func goModules(ctx context.Context, c clone) ([]string, error) {
	manifests, err := c.files(ctx, ":(glob)**/go.mod")
	var folders []string
	for _, manifest := range manifests {
		if !slices.ContainsFunc(strings.Split(manifest, "/"), func(name string) bool { return name == "testdata" || name[0] == '_' || name[0] == '.' }) {
			folders = append(folders, c.path(path.Dir(manifest)))
		}
	}
	return folders, err
}

// readGo asks go/types, of the packages and tests that are built for this platform.
func readGo(ctx context.Context, c clone, _ []string, f *facts) error {
	modules, err := goModules(ctx, c)
	if err != nil {
		return err
	}
	for _, dir := range modules {
		loaded, err := packages.Load(&packages.Config{Context: ctx, Dir: dir, Tests: true, Mode: packages.LoadSyntax}, "./...")
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s is left out: %v\n", dir, err)
		}
		for _, pkg := range loaded {
			if len(pkg.Errors) > 0 {
				fmt.Fprintf(os.Stderr, "%s has errors, such as %v\n", pkg.ID, pkg.Errors[0])
			}
			for _, file := range pkg.Syntax {
				goReader{c, f, pkg}.file(file)
			}
		}
	}
	return nil
}

type goReader struct {
	clone clone
	facts *facts
	pkg   *packages.Package
}

// place follows a line directive only out of a file that cgo wrote.
func (r goReader) place(pos token.Pos) place {
	at := r.pkg.Fset.PositionFor(pos, false)
	name, inside := r.clone.relative(at.Filename)
	if !inside {
		at = r.pkg.Fset.Position(pos)
		name, _ = r.clone.relative(at.Filename)
	}
	return place{name, at.Line}
}

// identify returns an object's key and kind, or no kind for a local. The key
// is the same in every instance of a generic type, and in a package's test variant.
func (r goReader) identify(object types.Object) (key, kind string) {
	topLevel := object.Pkg() != nil && object.Parent() == object.Pkg().Scope()
	switch object := object.(type) {
	case *types.Func:
		if kind = kindFunction; object.Signature().Recv() != nil {
			kind = kindMethod
		}
	case *types.TypeName:
		if topLevel {
			kind = kindType
		}
	case *types.Var, *types.Const:
		if variable, ok := object.(*types.Var); ok && variable.IsField() {
			kind = kindField
		} else if topLevel {
			kind = kindVariable
		}
	}
	return fmt.Sprint(r.place(object.Pos()), " ", kind, " ", object.Name()), kind
}

func (r goReader) file(file *ast.File) {
	name := r.place(file.Package).path
	if r.facts.files[name] {
		return
	}
	r.facts.files[name] = true
	for _, decl := range file.Decls {
		ast.PreorderStack(decl, nil, func(node ast.Node, outer []ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok && name.Name != "_" {
				r.name(name, outer)
			}
			return true
		})
	}
}

func (r goReader) name(name *ast.Ident, outer []ast.Node) {
	at := r.place(name.Pos())
	defined, defines := r.pkg.TypesInfo.Defs[name]
	used := r.pkg.TypesInfo.Uses[name]
	if defined != nil {
		// Members of types that are local or have no name are not measured.
		_, inType := outer[min(1, len(outer)-1)].(*ast.TypeSpec)
		if key, kind := r.identify(defined); kind != "" && (inType || len(outer) <= 2) {
			r.facts.declare(key, at, name.Name, kind)
		}
	}
	if used != nil {
		key, _ := r.identify(used)
		r.facts.use(key, at)
	} else if !defines {
		r.facts.unknown(name.Name, at)
	}
}
