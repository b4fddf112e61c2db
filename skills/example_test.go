package skills_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/muse/muse/skills"
)

func Example() {
	library := fstest.MapFS{"deploy/SKILL.md": {Data: []byte(`---
description: Release a service to an environment.
argument-hint: [service] [environment]
---
Release $0 to $1.`)}}

	catalog, _ := skills.Scan(skills.Root{Scope: skills.Project, FS: library})
	fmt.Print(catalog.Listing(16_000).Text)

	best := catalog.Search("releasing services", 1)[0]
	skill, err := catalog.Load(best.ID)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(skill.Render(skills.Invocation{Arguments: "billing staging"}))
	// Output:
	// - deploy: Release a service to an environment.
	// Release billing to staging. <nil>
}
