package memory

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// passageCounts says how many passages each note has, so that a start can open the index without reading the notes.
// Its file is a cache: a gob, and then its checksum.
type passageCounts map[string]int

func readCounts(file string) (counts passageCounts) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	raw, _ := os.ReadFile(file)
	end := len(raw) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(raw[end:]) != crc32.ChecksumIEEE(raw[:end]) || gob.NewDecoder(bytes.NewReader(raw)).Decode(&counts) != nil {
		return nil
	}
	return counts
}

// save writes the counts if they differ from those in the file, and if it can.
func (c passageCounts) save(file string, saved passageCounts) {
	var b bytes.Buffer
	if file == "" || maps.Equal(c, saved) || gob.NewEncoder(&b).Encode(c) != nil || os.MkdirAll(filepath.Dir(file), 0o700) != nil {
		return
	}
	_ = renameio.WriteFile(file, binary.BigEndian.AppendUint32(b.Bytes(), crc32.ChecksumIEEE(b.Bytes())), 0o600, renameio.WithTempDir(filepath.Dir(file)))
}
