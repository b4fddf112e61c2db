package config

import "maps"

type observerTrust struct {
	Trusted map[string]string `json:"trusted"` // digests, by folder
}

// TrustedObserver returns the digest that the user last trusted for a plug-in's folder, or "".
func TrustedObserver(paths Paths, dir string) (string, error) {
	f, err := readFile(paths.ObserverTrust())
	if err != nil {
		return "", err
	}
	var stored observerTrust
	err = f.decode(&stored)
	return stored.Trusted[dir], err
}

// TrustObserver stores the digest of a plug-in's folder. An empty one takes the trust back.
func TrustObserver(paths Paths, dir, digest string) error {
	return updateFile(paths.ObserverTrust(), func(f *file) error {
		var stored observerTrust
		if err := f.decode(&stored); err != nil {
			return err
		}
		all := map[string]string{}
		maps.Copy(all, stored.Trusted)
		if all[dir] = digest; digest == "" {
			delete(all, dir)
		}
		return f.set("trusted", all)
	})
}
