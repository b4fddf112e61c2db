package pins

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// How much old content is kept. Past the limits of pinned files only a hash is, and past the others only the stamp.
const (
	maxPinnedFile  = 16 << 20
	maxPinnedTotal = 256 << 20
	maxOtherFile   = 1 << 20
	maxOtherTotal  = 32 << 20
	maxHashedFile  = 256 << 20
)

var errNotKept = errors.New("no copy was kept, as it was too large, unreadable, or not yet pinned when the goal was set")

// pack copies to w the content that may be needed later, and notes in each file where it lies.
func (s *Snapshot) pack(ctx context.Context, w io.Writer, rules rules) error {
	var (
		content               bytes.Buffer
		offset                int64
		pinnedRoom, otherRoom int64 = maxPinnedTotal, maxOtherTotal
	)
	for i := range s.files {
		f := &s.files[i]
		room, limit := &otherRoom, min(maxOtherFile, otherRoom)
		switch {
		case f.Stamp.isLink():
			continue
		case rules.pinsWhole(f) || isManifest(f.Path):
			if room, limit = &pinnedRoom, min(maxPinnedFile, pinnedRoom); f.Stamp.Size > limit {
				f.Hash, f.Binary = hashFile(s.abs(f.Path)), isBinaryFile(s.abs(f.Path))
			}
		case f.Ignored || f.Blob != "":
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if content.Reset(); f.Stamp.Size > limit || copyRegular(&content, s.abs(f.Path), limit) != nil {
			continue
		}
		f.Hash, f.Binary = hashOf(content.Bytes()), isBinary(content.Bytes())
		f.Packed, f.Offset, f.Stamp.Size = true, offset, int64(content.Len())
		offset, *room = offset+f.Stamp.Size, *room-f.Stamp.Size
		if _, err := content.WriteTo(w); err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) unpack(f *file) ([]byte, error) {
	pack, err := os.Open(filepath.Join(s.store, s.Pack))
	if err != nil {
		return nil, err
	}
	defer pack.Close()
	content := make([]byte, f.Stamp.Size)
	if _, err := pack.ReadAt(content, f.Offset); err != nil || hashOf(content) != f.Hash {
		return nil, errors.New("its stored copy is damaged")
	}
	return content, nil
}

// oldContent returns what a regular file held. From git, that is with git's line ends.
func (s *Snapshot) oldContent(ctx context.Context, f *file) ([]byte, error) {
	switch {
	case f.Packed:
		return s.unpack(f)
	case f.Blob != "" && f.Stamp.Size <= maxPinnedFile:
		return readBlob(ctx, s.workspace, f.Blob)
	}
	return nil, errNotKept
}

func readRegular(name string, limit int64) ([]byte, error) {
	var content bytes.Buffer
	err := copyRegular(&content, name, limit)
	return content.Bytes(), err
}

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// hashFile returns "" for a file that cannot be read or is too large.
func hashFile(name string) string {
	hash := sha256.New()
	if copyRegular(hash, name, maxHashedFile) != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// isBinary looks at the first line only, as a shell does: a script may carry any payload after that.
func isBinary(content []byte) bool {
	line, _, _ := bytes.Cut(content, []byte("\n"))
	return bytes.IndexByte(line, 0) >= 0
}

// isBinaryFile takes a file that is too large to pin for a binary.
func isBinaryFile(name string) bool {
	content, err := readRegular(name, maxPinnedFile)
	return err != nil || isBinary(content)
}
