//go:build !linux && !darwin

package pack

import "errors"

func exchange(_, _ string) error { return errors.ErrUnsupported }
