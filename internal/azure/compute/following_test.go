package compute

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/test/azuresim"
	"github.com/capstan-provider/capstan/test/azuretest"
)

const (
	pollInterval = 10 * time.Second
	crowdSize    = 6
)

// crowd is VMs whose creation has begun, and goes on until release.
type crowd struct {
	*fixture
	names []string
}

func newCrowd(t *testing.T, size int, options azuresim.Options) *crowd {
	t.Parallel()
	c := &crowd{fixture: newFixture(t, options, azuresim.Behaviour{})}
	c.hold()
	for i := range size {
		c.add(fmt.Sprint("vm", i))
	}
	return c
}

func (c *crowd) add(name string) {
	spec := c.spec(name, shape{})
	_, err := c.EnsureNIC(c.t.Context(), spec)
	require.NoError(c.t, err)
	require.NoError(c.t, c.sim.Settle(c.t.Context()))
	require.NoError(c.t, c.CreateVM(c.t.Context(), spec))
	c.names = append(c.names, name)
}

func (c *crowd) hold() {
	c.fault(azuresim.Fault{ID: "hold", Method: "PUT|DELETE", Path: `/virtualMachines/vm\d`, Effect: azuresim.Hold})
}

func (c *crowd) release() {
	c.sim.ClearFaults("hold")
	require.NoError(c.t, c.sim.Settle(c.t.Context()))
}

// reads counts the reads during steps by what they are for.
func (c *crowd) reads(steps func()) map[string]int {
	counts := map[string]int{}
	for _, call := range c.calls(http.MethodGet, steps) {
		const pollID = len("GET 01234567-89ab-cdef-0123-456789abcdef")
		switch {
		case call == "GET virtualMachines":
			counts["lists"]++
		case len(call) == pollID:
			counts["polls"]++
		default:
			counts["gets"]++
		}
	}
	return counts
}

// look asks about each creation after a poll interval.
func (c *crowd) look() (running int, reads map[string]int) {
	c.clock.step(pollInterval)
	reads = c.reads(func() {
		for _, name := range c.names {
			if c.Creation(c.t.Context(), group, name, time.Time{}).Running {
				running++
			}
		}
	})
	return running, reads
}

// delete takes the next step with each VM after a poll interval.
func (c *crowd) delete() (left int, reads map[string]int) {
	c.clock.step(pollInterval)
	reads = c.reads(func() {
		for _, name := range c.names {
			remaining, err := c.DeleteVM(c.t.Context(), VMDeletion{Group: group, Name: name, OwnerTag: ownerTag, Made: true})
			require.NoError(c.t, err)
			left += min(len(remaining), 1)
		}
	})
	return left, reads
}

func TestOneListFollowsACrowdOfVMs(t *testing.T) {
	c := newCrowd(t, crowdSize, azuresim.Options{})
	for range 5 {
		running, reads := c.look()
		require.Equal(t, crowdSize, running)
		require.Equal(t, map[string]int{"lists": 1}, reads)
	}
	c.release()
	running, reads := c.look()
	require.Zero(t, running)
	assert.Equal(t, map[string]int{"lists": 1}, reads)

	c.hold()
	_, reads = c.delete()
	require.Equal(t, map[string]int{"gets": crowdSize}, reads, "the owner tag is checked")
	for range 5 {
		left, reads := c.delete()
		require.Equal(t, crowdSize, left)
		require.Equal(t, map[string]int{"lists": 1}, reads)
	}
	c.release()
	left, reads := c.delete()
	assert.Zero(t, left)
	assert.Equal(t, map[string]int{"lists": 1, "polls": crowdSize, "gets": 2 * crowdSize}, reads, "each interface and disk is read once")
	assert.Empty(t, c.fixture.names())
}

func TestAFewVMsArePolled(t *testing.T) {
	_, reads := newCrowd(t, 2, azuresim.Options{}).look()
	assert.Equal(t, map[string]int{"polls": 2}, reads)
}

func TestAListThatCostsMoreThanItSavesIsNotReadAgain(t *testing.T) {
	c := newCrowd(t, crowdSize, azuresim.Options{PageSize: 2})
	c.look()
	_, reads := c.look()
	assert.Equal(t, map[string]int{"polls": crowdSize}, reads)
}

func TestAListDelaysNoNewsBeyondAPollInterval(t *testing.T) {
	c := newCrowd(t, crowdSize, azuresim.Options{})
	c.clock.step(pollInterval)
	require.True(t, c.Creation(t.Context(), group, "vm0", time.Time{}).Running)
	c.release()

	// This one is told from a list that is 7 seconds old, and so looks again after 3.
	c.clock.step(7 * time.Second)
	require.True(t, c.Creation(t.Context(), group, "vm1", time.Time{}).Running)
	wait := c.NextLook(group, "vm1")
	assert.InDelta(t, 3, wait.Seconds(), 0.01)
	c.clock.step(wait)
	assert.True(t, c.Creation(t.Context(), group, "vm1", time.Time{}).Succeeded())
}

func TestAFailureInACrowdHasItsCause(t *testing.T) {
	c := newCrowd(t, crowdSize, azuresim.Options{})
	c.fault(azuresim.Fault{Method: http.MethodPut, Path: "/virtualMachines/unlucky", Effect: azuresim.FailOperation, Code: "AllocationFailed"})
	c.add("unlucky")
	require.NoError(t, c.sim.Settle(t.Context()))
	running, reads := c.look()
	assert.Equal(t, crowdSize, running)
	assert.Equal(t, map[string]int{"lists": 1, "polls": 1}, reads)
	assert.True(t, azure.HasCode(c.Creation(t.Context(), group, "unlucky", time.Time{}).Err, "AllocationFailed"))
}

func TestAWrongListNeitherEndsNorHoldsAnOperation(t *testing.T) {
	for name, fault := range map[string]azuresim.Fault{
		"empty":   azuretest.WrongEmptyList("/virtualMachines$"),
		"missing": azuretest.WrongNotFound("/virtualMachines$"),
		"refused": {Method: http.MethodGet, Path: "/virtualMachines$", Effect: azuresim.Reject, Status: http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrowd(t, 3, azuresim.Options{})
			c.fault(fault)
			running, _ := c.look()
			require.Equal(t, 3, running)
			c.release()
			running, _ = c.look()
			require.Zero(t, running)

			c.hold()
			c.delete()
			left, _ := c.delete()
			require.Equal(t, 3, left)
			c.release()
			left, _ = c.delete()
			assert.Zero(t, left)
		})
	}
}

func TestAListIsNotTrustedForLong(t *testing.T) {
	c := newCrowd(t, crowdSize, azuresim.Options{})
	polls := 0
	for range 14 {
		_, reads := c.look()
		polls += reads["polls"]
	}
	assert.Equal(t, crowdSize, polls)
}
