package importer

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"testing"

	"github.com/muse/muse/skills/pack"
)

// BenchmarkImport imports 978 public skills, as one user's Claude Code library, into an empty store.
func BenchmarkImport(b *testing.B) {
	u := newUser(b, "")
	file, err := os.Open("../../shared/data/skill-libraries.tar.gz")
	if errors.Is(err, os.ErrNotExist) {
		b.Skipf("the public data is absent: %v", err)
	}
	u.must(err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	u.must(err)
	count := 0
	for archive := tar.NewReader(unzipped); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		u.must(err)
		if dir, name := path.Split(entry.Name); name == "SKILL.md" {
			content, err := io.ReadAll(archive)
			u.must(err)
			count++ // in the folder's name, since the libraries repeat some names
			u.write(fmt.Sprintf(".claude/skills/%s-%d/SKILL.md", path.Base(dir), count), string(content))
		}
	}
	for b.Loop() {
		u.store = pack.UserStore(b.TempDir())
		if installed := len(u.run(Claude()).Installed); installed != count {
			b.Fatalf("installed %d of %d", installed, count)
		}
	}
}
