package pack_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/muse/muse/skills/pack"
)

func Example() {
	project, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	store := pack.ProjectStore(project)
	report, err := store.Install(context.Background(), "./testdata/team", pack.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(project)
	fmt.Println(report.Installed[0].ID, report.Installed[0].Notes)

	os.Remove(report.Installed[0].Path + "/SKILL.md")
	fmt.Println(store.Verify())
	// Output:
	// review [runs commands when it is invoked: !`git diff`]
	// 1 [{missing review/SKILL.md}] <nil>
}
