package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// cache holds one directory for each version of each tool. Any number of processes may use it at once.
type cache struct{ dir string }

func (c cache) entry(key string) (dir, doneMarker string) {
	dir = filepath.Join(c.dir, runtime.GOOS+"-"+runtime.GOARCH, key)
	return dir, filepath.Join(dir, ".complete")
}

// lookup returns the directory for key, and whether it has been filled.
func (c cache) lookup(key string) (string, bool) {
	dir, marker := c.entry(key)
	_, err := os.Stat(marker)
	return dir, err == nil
}

// ensure returns the directory for key, calling fill first unless some process has already filled it.
// fill works in the final place, because a conda environment cannot be moved. The directory does not exist yet.
func (c cache) ensure(key string, fill func(dir string) error) (string, error) {
	dir, filled := c.lookup(key)
	if filled {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("locking %s: %w", lock.Name(), err)
	}
	if _, filled := c.lookup(key); filled {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	_, marker := c.entry(key)
	return dir, writeFile(marker, nil)
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeFile(to, content)
}
