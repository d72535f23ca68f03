package aks

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/capstan-provider/capstan/internal/azure/mergepatch"
	"github.com/capstan-provider/capstan/internal/drift"
)

// noProxyPointer is a list that comes back with AKS's own entries, such as the API server's name.
// https://github.com/Azure/AKS/issues/3207
const noProxyPointer = "/properties/httpProxyConfig/noProxy"

// equivalent is satisfies for lists that Azure may have rid of duplicates.
func equivalent(pointer string, live, want json.RawMessage) bool {
	if _, isList := mergepatch.AsList(want); isList && live != nil {
		return contains(pointer, live, want) &&
			allMatch(items(live), items(want), func(found, item json.RawMessage) bool { return satisfies(pointer, found, item) })
	}
	return satisfies(pointer, live, want)
}

// contains reports whether Azure's list has every wanted item.
func contains(pointer string, live, want json.RawMessage) bool {
	return allMatch(items(want), items(live), func(item, found json.RawMessage) bool { return satisfies(pointer, found, item) })
}

func items(value json.RawMessage) []json.RawMessage {
	list, _ := mergepatch.AsList(value)
	return list
}

// foldTags leaves one of the tags whose keys differ only in letter case, which are one tag to Azure. The patch
// wins, and within it the key that sorts last. A patched tag whose value is lost stays among the patched.
func (s settings) foldTags() {
	winners := map[string]string{}
	for _, pointer := range s.values.Pointers() {
		if !mergepatch.Matches(pointer, "/tags/*", "/properties/tags/*") {
			continue
		}
		winner, loser := pointer, winners[strings.ToLower(pointer)]
		if s.patched[loser] && !s.patched[winner] {
			winner, loser = loser, winner
		}
		if string(s.values[winner]) == string(s.values[loser]) {
			delete(s.patched, loser)
		}
		delete(s.values, loser)
		winners[strings.ToLower(pointer)] = winner
	}
}

// leftOut words what has been taken from the patch.
func (s settings) leftOut() []string {
	var texts []string
	for _, pointer := range s.retired {
		texts = append(texts, mergepatch.FieldName(pointer)+": left out, since AKS no longer has it")
	}
	for _, pointer := range slices.Sorted(maps.Keys(s.patched)) {
		if _, kept := s.values[pointer]; !kept {
			texts = append(texts, mergepatch.FieldName(pointer)+": left out, since Azure takes it for another tag of spec.patch")
		}
	}
	return texts
}

// Differences returns changes in the terms of package drift.
func Differences(changes []Change) []drift.Difference {
	differences := make([]drift.Difference, len(changes))
	for i, change := range changes {
		differences[i] = change.difference()
	}
	return differences
}

// Answer is Azure's answer to a write. It shows what a policy has made of the request.
type Answer struct{ response *http.Response }

// Listen returns a context to make one write with, and the answer to that write once it has been sent.
func Listen(ctx context.Context) (context.Context, *Answer) {
	// The SDK fills in one answer only, so a caller and the write itself share it.
	if answer, listening := ctx.Value(answerKey{}).(*Answer); listening {
		return ctx, answer
	}
	answer := &Answer{}
	return policy.WithCaptureResponse(context.WithValue(ctx, answerKey{}, answer), &answer.response), answer
}

type answerKey struct{}

// Pool returns the agent pool in the answer, if it has one.
func (a *Answer) Pool() (Pool, bool) {
	pool := answered[armcontainerservice.AgentPool](a)
	return poolOf("", value(pool.Name), value(pool.Properties)), pool.Properties != nil
}

// Cluster returns the managed cluster in the answer, or nil.
func (a *Answer) Cluster() *Cluster {
	if model := answered[armcontainerservice.ManagedCluster](a); model.Properties != nil {
		return clusterOf(&model)
	}
	return nil
}

// answered returns the zero value for an answer that does not hold a T. A later read then tells.
func answered[T any](a *Answer) T {
	var body, none T
	if a.response == nil || runtime.UnmarshalAsJSON(a.response, &body) != nil {
		return none
	}
	return body
}
