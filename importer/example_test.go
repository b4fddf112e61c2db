package importer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/muse/muse/importer"
	"github.com/muse/muse/skills/pack"
)

func Example() {
	variables := map[string]string{"CLAUDE_CONFIG_DIR": "testdata/claude"}
	found, err := importer.Claude().Find(importer.Env{Getenv: func(name string) string { return variables[name] }})
	if err != nil {
		log.Fatal(err)
	}
	report, err := pack.UserStore("testdata/config").Import(context.Background(), found, pack.Options{DryRun: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Installed[0].ID, found.Items[0].Dialect)
	// Output: git:commit claude-command
}
