//go:build !linux

package skills

func keepsFolderTimes(string) bool { return false }
