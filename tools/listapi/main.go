// Command listapi lists what the public packages under the current folder export, one feature a line.
package main

import (
	"fmt"
	"go/types"
	"log"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/hooklab/hooklab/"

func main() {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "./...")
	if err != nil {
		log.Fatal(err)
	}
	if packages.PrintErrors(loaded) > 0 {
		log.Fatal("the packages do not build")
	}
	var lines []string
	for _, p := range loaded {
		if p.Name == "main" || strings.Contains(p.PkgPath, "/internal/") {
			continue
		}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				for _, feature := range features(object) {
					lines = append(lines, strings.ReplaceAll(p.PkgPath+": "+feature, module, ""))
				}
			}
		}
	}
	slices.Sort(lines)
	fmt.Println(strings.Join(lines, "\n"))
}

func features(object types.Object) []string {
	local := types.RelativeTo(object.Pkg())
	declaration := types.ObjectString(object, local)
	switch object := object.(type) {
	case *types.Const:
		return []string{declaration + " = " + object.Val().ExactString()}
	case *types.TypeName:
		if !object.IsAlias() {
			return typeFeatures(object.Type(), declaration, local)
		}
	}
	return []string{declaration}
}

// typeFeatures leaves out a struct's private fields, which may change freely.
func typeFeatures(t types.Type, declaration string, local types.Qualifier) (lines []string) {
	if s, ok := t.Underlying().(*types.Struct); ok {
		declaration = "type " + types.TypeString(t, local) + " struct"
		for i := range s.NumFields() {
			if field := s.Field(i); field.Exported() {
				line := declaration + ", " + types.ObjectString(field, local)
				if name, ok := reflect.StructTag(s.Tag(i)).Lookup("json"); ok {
					line += fmt.Sprintf(" json:%q", name)
				}
				lines = append(lines, line)
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if !method.Obj().Exported() {
			continue
		}
		if onValue := types.NewMethodSet(t).Lookup(method.Obj().Pkg(), method.Obj().Name()); onValue != nil {
			method = onValue
		}
		lines = append(lines, types.SelectionString(method, local))
	}
	return append(lines, declaration)
}
