package pack

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// A lock that is accepted names only paths within the store, and loses nothing when it is written again.
func FuzzLock(f *testing.F) {
	f.Add(`{"version":1,"skills":{"a":{"folder":"a","source":"o/r","ref":"v1","needs":["lib"],"files":{"SKILL.md":"0","x/run":"1"},"executable":["x/run"]},` +
		`"b":{"folder":"a/b","import":"claude","files":{"SKILL.md":"2"}}},"support":[{"folder":"lib","files":{"f":"3"}}]}`)
	f.Add("{\n<<<<<<< ours\n")
	name := filepath.Join(f.TempDir(), "lock.json")
	read := func(t *testing.T, content []byte) (lock, error) {
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return readLock(name)
	}
	f.Fuzz(func(t *testing.T, content string) {
		l, err := read(t, []byte(content))
		if err != nil {
			if !strings.Contains(err.Error(), name) {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		for file := range l.digests() {
			if !filepath.IsLocal(file) || file[0] == '.' || strings.Contains(strings.ToLower(file)+"/", "/.git/") {
				t.Errorf("it may write to %q", file)
			}
		}
		again, err := read(t, l.marshal())
		if err != nil || len(again) != len(l) || !bytes.Equal(again.marshal(), l.marshal()) {
			t.Errorf("%s came back as %s (%v)", l.marshal(), again.marshal(), err)
		}
	})
}

// What git is given is no option or remote helper, and what goes in the lock leads to the same place without credentials.
func FuzzSource(f *testing.F) {
	for _, seed := range []string{
		"acme/skills/a/b#v2", "git@example.com:acme/skills.git", "https://me:secret@example.com/a.git?token=x#main",
		"ssh://git@example.com:22/a", "file:///srv/a", "https://github.com/acme/skills/blob/main/a/SKILL.md",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		src, err := parseSource(typed)
		if err != nil || src.dir != "" || !utf8.ValidString(typed) {
			return
		}
		helper, _, _ := strings.Cut(src.remote, "/")
		if strings.HasPrefix(src.remote, "-") || strings.HasPrefix(src.ref, "-") || strings.Contains(helper, "::") ||
			strings.ContainsFunc(src.remote+src.name, unicode.IsControl) || src.below != "" && !filepath.IsLocal(src.below) {
			t.Errorf("git would be given %+v", src)
		}
		locked, err := Store{}.lockedSource(Store{}.originOf(src))
		if err != nil || locked.name != src.name || locked.below != src.below || locked.ref != src.ref || len(locked.secrets) > 0 {
			t.Errorf("%+v comes back from the lock as %+v (%v)", src, locked, err)
		}
	})
}

// No password reaches the lock or a message, whatever it holds and whether or not it was escaped.
func FuzzSourceHidesPassword(f *testing.F) {
	f.Add("", "/a.git")
	f.Add("@:%", "/a#v1")
	f.Fuzz(func(t *testing.T, within, rest string) {
		const mark = "hunter2"
		if strings.Contains(rest, mark) || strings.Contains(within, "@") && strings.ContainsAny(within, "/?#") {
			t.Skip("it is the URL of another host")
		}
		for _, password := range []string{mark + within + mark, mark + url.QueryEscape(within) + mark} {
			src, err := parseSource("https://me:" + password + "@example.com" + rest)
			if err != nil && strings.Contains(err.Error(), mark) || err == nil && strings.Contains(src.name+src.ref, mark) {
				t.Errorf("%q shows in %+v (%v)", password, src, err)
			}
		}
	})
}
