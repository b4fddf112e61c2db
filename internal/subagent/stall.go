package subagent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/muse/muse/goals"
	"github.com/muse/muse/internal/agent"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/tree"
)

const (
	maxDigested = 4 << 20         // bytes of one file
	clockSlack  = 2 * time.Second // the coarsest that file systems keep time
)

var errStalled = errors.New(goals.ReasonStalled)

// Watch returns an adviser that warns a child that makes no progress in dir, and then stops it.
// judge paces its latest step, as a goal's steps are paced.
func (ch *Child) Watch(dir string, judge func(digest func() string) goals.Pace) agent.Adviser {
	since, last := time.Now().Add(-clockSlack), goals.Advancing
	return func(ctx context.Context, moment agent.Moment) (agent.Verdict, error) {
		if moment != agent.Stepped {
			return agent.Proceed, nil
		}
		pace := judge(func() string { return digest(ctx, dir, since) })
		if pace == goals.Stalled {
			return agent.End, errStalled
		}
		if pace == goals.Circling && last != pace {
			ch.Log.Append(event.Note{About: "stall", Text: "Your last steps showed nothing new. Change your approach or report what you have, or you will be stopped."})
		}
		last = pace
		return agent.Proceed, nil
	}
}

// digest sums up the files that git would not ignore: their names, and the content of those that were written since.
func digest(ctx context.Context, dir string, since time.Time) string {
	hash := sha256.New()
	_ = tree.Walk(dir, func(path string, entry fs.DirEntry, ignored bool) error { // what cannot be read shows no progress
		if ignored {
			return fs.SkipDir
		}
		fmt.Fprintf(hash, "\x00%s\x00", path)
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.ModTime().After(since) {
			// Another child may have put a pipe or a link there meanwhile.
			if file, err := os.OpenFile(filepath.Join(dir, path), os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0); err == nil {
				defer file.Close()
				fmt.Fprint(hash, info.Size())
				_, _ = io.CopyN(hash, file, min(info.Size(), maxDigested))
			}
		}
		return ctx.Err()
	})
	return string(hash.Sum(nil))
}
