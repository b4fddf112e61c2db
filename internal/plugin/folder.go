package plugin

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	maxFolderEntries = 200
	maxFolderBytes   = 1 << 20
)

// A File is one of a command plug-in's.
type File struct {
	Path       string // within the folder
	Content    []byte
	Executable bool
}

// readFolder refuses links, since what they lead to could change without the folder changing.
func readFolder(dir string) (files []File, _ error) {
	folder, entries, size := os.DirFS(dir), 0, int64(0)
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if entries++; !entry.IsDir() {
			size += info.Size()
		}
		switch {
		case entries > maxFolderEntries || size > maxFolderBytes:
			return fmt.Errorf("its folder has over %d entries or %d MiB, too much to review; remove some", maxFolderEntries, maxFolderBytes>>20)
		case entry.IsDir():
			return nil
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a plain file, so it cannot be trusted; put a copy in its place", path)
		}
		content, err := fs.ReadFile(folder, path)
		files = append(files, File{path, content, info.Mode()&0o100 != 0})
		return err
	})
	return files, err
}

// Digest stands for a command and the files that it runs.
func Digest(command string, files []File) string {
	h := sha256.New()
	fmt.Fprintf(h, "%q\n", command)
	for _, f := range files {
		fmt.Fprintf(h, "%q %t %x\n", f.Path, f.Executable, sha256.Sum256(f.Content))
	}
	return fmt.Sprintf("sha256:%x", h.Sum(nil))
}

func writeFolder(dir string, files []File) error {
	for _, f := range files {
		path, mode := filepath.Join(dir, f.Path), fs.FileMode(0o600)
		if f.Executable {
			mode = 0o700
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, f.Content, mode); err != nil {
			return err
		}
	}
	return nil
}
