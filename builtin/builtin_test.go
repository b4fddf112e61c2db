package builtin_test

import (
	"fmt"
	"testing"

	"github.com/muse/muse/builtin"
	"github.com/muse/muse/skills"
)

func ExampleRoot() {
	catalog, _ := skills.Scan(builtin.Root())
	for _, summary := range catalog.All() {
		skill, _ := catalog.Load(summary.ID)
		fmt.Println(skill.ID, skill.Activation, skill.ReadOnly)
	}
	// Output:
	// grill-with-docs user-invocable-only false
	// grilling user-invocable-only true
	// plan user-invocable-only true
	// taste user-invocable-only false
}

func TestBuiltInsValidate(t *testing.T) {
	if count, diagnostics := skills.Validate("skills", false); count != 4 || len(diagnostics) > 0 {
		t.Errorf("%d skills, %v", count, diagnostics)
	}
}
