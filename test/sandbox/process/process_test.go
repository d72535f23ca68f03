package process

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func shell(t *testing.T, log, script string) *Process {
	t.Helper()
	p, err := Start(Spec{Name: "child", Path: "sh", Args: []string{"-c", script}, Env: []string{"WORD=hello"}, LogFile: log})
	require.NoError(t, err)
	t.Cleanup(p.Kill)
	return p
}

func TestLogIsAppendedAcrossStarts(t *testing.T) {
	log := filepath.Join(t.TempDir(), "logs", "child.log")
	<-shell(t, log, "echo $WORD").Done()
	<-shell(t, log, "echo again >&2").Done()
	content, err := os.ReadFile(log)
	require.NoError(t, err)
	require.Equal(t, "hello\nagain\n", string(content))
}

func TestWaitReadyReportsAnEarlyExitWithTheLog(t *testing.T) {
	p := shell(t, filepath.Join(t.TempDir(), "log"), "echo unknown flag; exit 3")
	err := p.WaitReady(t.Context(), func(context.Context) error { return errors.New("not yet") })
	require.ErrorContains(t, err, "exit status 3")
	require.ErrorContains(t, err, "unknown flag")
}

func TestStopKillsAChildThatIgnoresTheRequest(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	p := shell(t, log, "trap '' TERM; touch "+log+".ready; exec sleep 600")
	require.NoError(t, p.WaitReady(t.Context(), func(context.Context) error {
		_, err := os.Stat(log + ".ready")
		return err
	}))
	p.Stop(10 * time.Millisecond)
	require.ErrorContains(t, p.Err(), "killed")
}

func TestAReservedPortCanBeBoundButNotReservedAgain(t *testing.T) {
	port, err := FreePort()
	require.NoError(t, err)
	defer ReleasePort(port)
	listener, err := net.Listen("tcp", Address(port))
	require.NoError(t, err)
	require.NoError(t, Listening(Address(port))(t.Context()))
	require.NoError(t, listener.Close())
	_, err = net.ListenPacket("udp", Address(port))
	require.Error(t, err)
}
