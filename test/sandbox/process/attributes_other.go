//go:build !linux

package process

import "syscall"

// Only Linux has a parent-death signal. Elsewhere a parent that is killed leaves its children behind.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
