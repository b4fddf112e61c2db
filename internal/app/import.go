package app

import (
	"context"
	"os"

	"github.com/muse/muse/builtin"
	"github.com/muse/muse/importer"
	"github.com/muse/muse/skills"
	"github.com/muse/muse/skills/pack"
)

// Unimported lists the other tools of which the user has a library that muse has not imported.
func (p Place) Unimported() []importer.Source {
	return importer.Unimported(p.importEnv(), pack.UserStore(p.Paths.Config))
}

// Import copies such a library into the user's skills.
func (p Place) Import(ctx context.Context, source importer.Source) (pack.Report, error) {
	found, err := source.Find(p.importEnv())
	if err != nil {
		return pack.Report{}, err
	}
	builtIn, _ := skills.Scan(builtin.Root())
	return pack.UserStore(p.Paths.Config).Import(ctx, found, pack.Options{BuiltIn: builtIn})
}

func (p Place) importEnv() importer.Env { return importer.Env{Home: p.Paths.Home, Getenv: os.Getenv} }
