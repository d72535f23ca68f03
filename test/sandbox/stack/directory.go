package stack

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/capstan-provider/capstan/test/sandbox/envfile"
)

// What a sandbox keeps in its directory, beside env.
const (
	lockFile         = "sandbox.lock"
	kubeconfigFile   = "kubeconfig"
	clusterctlConfig = "clusterctl.yaml"
	simulatorCAFile  = "simulator-ca.crt"
	logsDir          = "logs"
	guestsDir        = logsDir + "/guests"
	repositoryDir    = "repository"
	stateDir         = "state"
)

// claimDirectory locks dir and removes what an earlier sandbox left there. It touches no other file.
// The caller calls release when the sandbox has stopped; that keeps the logs.
func claimDirectory(dir string) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	ours := []string{envfile.Path(dir)}
	for _, name := range []string{kubeconfigFile, clusterctlConfig, simulatorCAFile, repositoryDir, stateDir} {
		ours = append(ours, filepath.Join(dir, name))
	}
	lockPath := filepath.Join(dir, lockFile)
	usedBefore := exists(lockPath)
	for _, path := range ours {
		if !usedBefore && exists(path) {
			return nil, fmt.Errorf("%s exists and no sandbox made it: choose another --dir", path)
		}
	}

	lock, err := os.Create(lockPath)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("a sandbox is already running in %s: stop it, or choose another --dir", dir)
	}
	clean := func() (err error) {
		for _, path := range ours {
			err = errors.Join(err, os.RemoveAll(path))
		}
		return err
	}
	release = func() {
		_ = clean() // The next sandbox tries again, and reports what it cannot remove.
		_ = lock.Close()
	}
	err = clean()
	if usedBefore {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, logsDir)))
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
