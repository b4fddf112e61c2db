// Package cache keeps a value in a file that may be lost or damaged at any time: a checksum, and then a gob.
package cache

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
)

// Read returns the value in a file, or the zero one if that is missing or damaged.
func Read[T any](file string) (none T) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() { // a FIFO must not hang the start
		return none
	}
	data, err := os.ReadFile(file)
	if err != nil || len(data) < crc32.Size || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return none
	}
	var value T
	if gob.NewDecoder(bytes.NewReader(data[crc32.Size:])).Decode(&value) != nil {
		return none
	}
	return value
}

// Write saves a value, unless file is "". It ignores failure, which only costs time at the next start.
// It does not wait for the disk, since the checksum finds what a crash has torn.
func Write(file string, value any) {
	buffer := bytes.NewBuffer(make([]byte, crc32.Size))
	if file == "" || gob.NewEncoder(buffer).Encode(value) != nil || os.MkdirAll(filepath.Dir(file), 0o700) != nil {
		return
	}
	data := buffer.Bytes()
	binary.LittleEndian.PutUint32(data, crc32.ChecksumIEEE(data[crc32.Size:]))
	temp, err := os.CreateTemp(filepath.Dir(file), ".cache")
	if err != nil {
		return
	}
	_, err = temp.Write(data)
	if errors.Join(err, temp.Close()) != nil || os.Rename(temp.Name(), file) != nil {
		os.Remove(temp.Name())
	}
}
