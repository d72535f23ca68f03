package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-provider/capstan/test/sandbox/managers"
)

// restarts lets tests that read the manager's memory (metrics, Events not yet sent) keep others from killing it.
// Holders never wait for each other. A restart waits until there is none.
type restarts struct {
	mu      sync.Mutex
	holders int
	// writes is read-locked by each write to the API server. Unlike holders, writes queue behind
	// a restart that waits, since they come too often to leave it a gap.
	writes sync.RWMutex
}

// RestartManager kills Capstan with SIGKILL and returns when it runs again.
func (w *World) RestartManager() {
	w.T.Helper()
	var err error
	for restarted := false; !restarted; time.Sleep(PollInterval) {
		w.restarts.mu.Lock()
		if restarted = w.restarts.holders == 0; restarted {
			w.restarts.writes.Lock()
			_, err = w.Run("", "sandbox", "restart-manager", "--dir", w.Dir)
			w.restarts.writes.Unlock()
		}
		w.restarts.mu.Unlock()
	}
	require.NoError(w.T, err)
}

// HoldRestarts runs steps while no test restarts the manager. Keep them short, and do not restart it in them.
func (w *World) HoldRestarts(steps func()) {
	count := func(change int) {
		w.restarts.mu.Lock()
		defer w.restarts.mu.Unlock()
		w.restarts.holders += change
	}
	count(1)
	defer count(-1)
	steps()
}

// ManagerStatus says which build of Capstan the sandbox runs, and as which process.
func (w *World) ManagerStatus() managers.Status {
	w.T.Helper()
	response, err := http.Get(w.Env["SANDBOX_URL"] + "/manager")
	require.NoError(w.T, err)
	defer response.Body.Close()
	var status managers.Status
	require.NoError(w.T, json.NewDecoder(response.Body).Decode(&status))
	return status
}

// Metrics is the manager's metrics page.
func (w *World) Metrics() string {
	w.T.Helper()
	var page []byte
	w.Eventually("the manager's metrics", func() error {
		response, err := http.Get(w.Env["MANAGER_METRICS_URL"])
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if page, err = io.ReadAll(response.Body); err == nil && response.StatusCode != http.StatusOK {
			err = fmt.Errorf("%s: %s", response.Status, page)
		}
		return err
	})
	return string(page)
}

// Metric sums the samples of a metric whose labels hold each of the texts, such as `pdb="default/web"`.
func (w *World) Metric(name string, labels ...string) float64 {
	w.T.Helper()
	var sum float64
	for line := range strings.Lines(w.Metrics()) {
		if (strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")) && containsAll(line, labels) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			require.NoError(w.T, err)
			sum += value
		}
	}
	return sum
}

// Resync waits until the manager has compared the world with Azure in a later sync period, and has
// fallen silent again. It is how a test shows that something does not happen.
func (w *World) Resync() {
	w.T.Helper()
	period, err := time.ParseDuration(w.Env["CAPSTAN_SYNC_PERIOD"])
	require.NoError(w.T, err)
	next := time.Now().Truncate(period).Add(period)
	w.Until("the manager's next resync", func() bool {
		for _, request := range w.Requests("GET", "") {
			if request.Time.After(next) {
				return time.Since(request.Time) > period/5
			}
		}
		return false
	})
}

// RequireAtRest shows that a resync writes nothing, to Azure or to any Capstan object.
func (w *World) RequireAtRest() {
	w.T.Helper()
	// A restart rightly changes conditions while the new manager connects to workload clusters.
	w.HoldRestarts(func() {
		since, attempts := w.Mark(), 0
		// Objects may still be catching up with the last change, so the first resync may write to them.
		w.Eventually("a resync that writes to no object", func() error {
			before := w.versions()
			w.Resync()
			require.Empty(w.T, w.Writes("", "").After(since).Lines(), "writes to Azure at rest")
			after := w.versions()
			if attempts++; attempts == 3 {
				require.Equal(w.T, before, after, "resource versions at rest")
			}
			if fmt.Sprint(before) != fmt.Sprint(after) {
				return fmt.Errorf("%v became %v", before, after)
			}
			return nil
		})
	})
}

func (w *World) versions() map[string]string {
	versions := map[string]string{}
	for _, object := range w.objects(capstanKinds) {
		versions[object.GetKind()+"/"+object.GetName()] = object.GetResourceVersion()
	}
	return versions
}

var capstanKinds = []string{
	"CapstanCluster", "AKSControlPlane", "AKSMachinePool", "AKSMachine", "CapstanMachineSet", "CapstanMachine", "CapstanRemediation",
}

func (w *World) objects(kinds []string) []unstructured.Unstructured {
	var objects []unstructured.Unstructured
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(groupVersionOf(kind).WithKind(kind + "List"))
		require.NoError(w.T, w.Client.List(w.Ctx, list, client.InNamespace(w.Namespace)))
		objects = append(objects, list.Items...)
	}
	return objects
}
