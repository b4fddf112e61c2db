// Package builtin holds the skills that ship with muse, as ordinary SKILL.md folders.
package builtin

import (
	"embed"
	"io/fs"

	"github.com/muse/muse/skills"
)

//go:embed skills
var files embed.FS

// Root returns the built-in skills. Put it last in a scan, so that any other skill can shadow them.
func Root() skills.Root {
	folder, _ := fs.Sub(files, "skills") // fails only for an invalid name
	return skills.Root{Scope: skills.BuiltIn, FS: folder}
}
