package observers

import (
	"context"
	"fmt"
	"slices"

	"github.com/muse/muse/internal/text"
	"github.com/muse/muse/reconciler"
	"github.com/muse/muse/skills"
)

// SkillRecall returns the observer that names up to three skills that fit the prompt.
// Its proposals refer to "skill:ID".
func SkillRecall(catalog *skills.Catalog) Observer {
	return Observer{
		Name: "skill",
		Doc:  "Names the skills that fit the prompt.",
		On:   Prompted,
		Run: func(_ context.Context, pass *Pass) (proposals []reconciler.Proposal, _ error) {
			for _, match := range catalog.SearchVisible(pass.Prompt, 3) {
				if !match.Recall || slices.Contains(pass.Loaded, match.ID) {
					continue
				}
				ref := "skill:" + match.ID
				proposals = append(proposals, reconciler.Proposal{
					Key: ref, Refs: []string{ref},
					Text: fmt.Sprintf("The skill %s may fit; read_skill loads it. It says: %s", match.ID, text.Line(match.Description, 300)),
				})
			}
			return proposals, nil
		},
	}
}
