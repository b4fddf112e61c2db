package skills

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// cacheVersion must change whenever the same files would give a different header.
const cacheVersion = "3"

// fileID tells one file from another, however it is reached.
type fileID struct{ device, inode uint64 }

// stamp sums up the metadata of a skill's files. It is not settled while one of them is so fresh
// that another edit could fall within the same tick of the file system's clock.
func stamp(at location, now time.Time) (sum string, id fileID, settled bool) {
	b := make([]byte, 0, 96)
	settled = true
	for _, path := range []string{at.policy, at.sidecar, at.file} {
		if path == "" {
			continue
		}
		var st unix.Stat_t
		if unix.Stat(path, &st) != nil {
			return "", fileID{}, false
		}
		for _, n := range []int64{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), int64(st.Ino)} {
			b = binary.LittleEndian.AppendUint64(b, uint64(n))
		}
		tick := 50 * time.Millisecond
		if st.Ctim.Nsec == 0 {
			tick = 2 * time.Second
		}
		settled = settled && now.Sub(time.Unix(st.Ctim.Unix())) > tick
		id = fileID{uint64(st.Dev), st.Ino} //nolint:unconvert // Dev is narrower on macOS
	}
	return string(b), id, settled
}

// cacheFile returns the name of the cache for a key, or "" where there is no cache.
func cacheFile(dir, kind, key string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, kind+"-"+cacheVersion+"-"+digest(key, 16))
}

// readCache returns the stored headers by path. A missing or damaged cache holds none.
func readCache(file string) map[string]*header {
	data, err := os.ReadFile(file)
	if err != nil || len(data) < crc32.Size || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return nil
	}
	var headers []header
	if gob.NewDecoder(bytes.NewReader(data[crc32.Size:])).Decode(&headers) != nil {
		return nil
	}
	byPath := make(map[string]*header, len(headers))
	for i := range headers {
		byPath[headers[i].Summary.Path] = &headers[i]
	}
	return byPath
}

// writeCache ignores failure, which only costs time at the next start.
func writeCache(file string, headers []*header) {
	buffer := bytes.NewBuffer(make([]byte, crc32.Size))
	if gob.NewEncoder(buffer).Encode(headers) != nil || os.MkdirAll(filepath.Dir(file), 0o700) != nil {
		return
	}
	data := buffer.Bytes()
	binary.LittleEndian.PutUint32(data, crc32.ChecksumIEEE(data[crc32.Size:]))
	_ = renameio.WriteFile(file, data, 0o600)
}
