package markup

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Link is the target of a link or an image.
type Link struct {
	Target string
	Line   int // from 1
}

// Links returns the links and images of a body, in order.
func Links(body string) []Link {
	var links []Link
	line, counted := 1, 0
	add := func(node ast.Node, target []byte) {
		if at := node.Pos(); at > counted {
			line, counted = line+strings.Count(body[counted:at], "\n"), at
		}
		links = append(links, Link{string(util.UnescapePunctuations(target)), line})
	}
	root := goldmark.DefaultParser().Parse(text.NewReader([]byte(body)))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor never fails
		if link, ok := node.(*ast.Link); ok && entering {
			add(node, link.Destination)
		} else if image, ok := node.(*ast.Image); ok && entering {
			add(node, image.Destination)
		}
		return ast.WalkContinue, nil
	})
	return links
}

// FirstParagraph returns the first paragraph of a body or, if it has none, its first line.
func FirstParagraph(body string) string {
	source := []byte(body)
	blocks := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	for node := blocks.Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() == ast.KindParagraph {
			return strings.Join(strings.Fields(string(node.Lines().Value(source))), " ")
		}
	}
	first, _, _ := strings.Cut(strings.TrimLeft(body, "#-*> \t\n"), "\n")
	return first
}
