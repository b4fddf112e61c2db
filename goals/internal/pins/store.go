package pins

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const indexHeader = "muse pins 1\n"

// An index is the stored form of a snapshot. Old content lies beside it, in a pack.
type index struct {
	Files   []file
	Skipped map[string]bool // folders that are never entered
	Pack    string          // the pack's name in the store
}

// save writes the pack and then the index, so that an index is never without its pack.
func (s *Snapshot) save(ctx context.Context, rules rules) (err error) {
	pack, err := os.CreateTemp(s.store, "*.pack")
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, pack.Close()); err != nil {
			_ = os.Remove(pack.Name())
		}
	}()
	s.Pack = filepath.Base(pack.Name())
	buffered, encoded := bufio.NewWriterSize(pack, 1<<16), bytes.NewBufferString(indexHeader)
	if err := errors.Join(s.pack(ctx, buffered, rules), buffered.Flush(), pack.Sync(), gob.NewEncoder(encoded).Encode(s.index)); err != nil {
		return err
	}
	s.ID = hashOf(encoded.Bytes())
	if err := renameio.WriteFile(s.indexPath(), encoded.Bytes(), 0o600, renameio.WithTempDir(s.store)); err != nil {
		return err
	}
	return syncFolder(s.store)
}

func syncFolder(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	_ = f.Sync() // some file systems cannot sync a folder
	return f.Close()
}

// Open reads the snapshot that Take gave this id.
func Open(workspace, store, id string) (*Snapshot, error) {
	s := &Snapshot{ID: id, workspace: workspace, store: store}
	stored, err := os.ReadFile(s.indexPath())
	if err != nil {
		return nil, err
	}
	if hashOf(stored) != id {
		return nil, fmt.Errorf("%s is damaged", s.indexPath())
	}
	encoded, known := bytes.CutPrefix(stored, []byte(indexHeader))
	if !known {
		return nil, fmt.Errorf("%s was written by another version", s.indexPath())
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&s.index); err != nil {
		return nil, err
	}
	s.setFiles(s.Files)
	return s, nil
}

func (s *Snapshot) indexPath() string { return filepath.Join(s.store, s.ID+".index") }
