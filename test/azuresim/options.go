package azuresim

import (
	"net/http"
	"strings"
	"time"
)

// Options configure a simulator. The zero value suits unit tests.
type Options struct {
	// Guests runs the software inside clusters and VMs. Nil gives guests that do nothing.
	Guests Guests
	// OperationTime is what one Azure minute takes. Most operations take one, the slowest two,
	// and Retry-After scales with it. Zero means 10 ms.
	OperationTime time.Duration
	// PageSize is the most items on a page of a list. Zero means 50.
	PageSize int
	// ListLag is how long a new resource stays out of lists.
	ListLag time.Duration
	// RateLimits turns on Azure's documented rate limits.
	RateLimits bool
	// Intercept, if set, gets each ARM call first, with the handler that would have served it.
	Intercept func(w http.ResponseWriter, r *http.Request, next http.Handler)
}

// Behaviour holds one subscription's settings. Each switch picks the other answer to a question
// that no public source settles. docs/simulator.md gives both answers.
type Behaviour struct {
	ResetOmittedFields           bool `json:"resetOmittedFields,omitempty"`
	MutablePoolSettings          bool `json:"mutablePoolSettings,omitempty"`
	IgnoreAutoscaledCount        bool `json:"ignoreAutoscaledCount,omitempty"`
	AKSRefusalsConflict          bool `json:"aksRefusalsConflict,omitempty"`
	AKSOmitsETags                bool `json:"aksOmitsETags,omitempty"`
	DeleteWaitsForOperations     bool `json:"deleteWaitsForOperations,omitempty"`
	BlockedDeleteLeavesSucceeded bool `json:"blockedDeleteLeavesSucceeded,omitempty"`
	ScaleDownOldestFirst         bool `json:"scaleDownOldestFirst,omitempty"`
	ScaleDownIgnoresPDBs         bool `json:"scaleDownIgnoresPDBs,omitempty"`
	DeleteMachinesKeepsCount     bool `json:"deleteMachinesKeepsCount,omitempty"`
	IgnoreUnknownMachines        bool `json:"ignoreUnknownMachines,omitempty"`
	ClusterDeleteDrains          bool `json:"clusterDeleteDrains,omitempty"`
	CountOmitsSurge              bool `json:"countOmitsSurge,omitempty"`
	StoppedPoolsKeepCount        bool `json:"stoppedPoolsKeepCount,omitempty"`
	AutoUpgradeNeedsPools        bool `json:"autoUpgradeNeedsPools,omitempty"`
	ListDeallocatedMachines      bool `json:"listDeallocatedMachines,omitempty"`

	ComputeRefusalsBadRequest bool `json:"computeRefusalsBadRequest,omitempty"`
	RefusedVMRemains          bool `json:"refusedVMRemains,omitempty"`
	NICDeletedByDefault       bool `json:"nicDeletedByDefault,omitempty"`
	NICReservedAfterDelete    bool `json:"nicReservedAfterDelete,omitempty"`
	NICDeleteSynchronous      bool `json:"nicDeleteSynchronous,omitempty"`
	LateCascade               bool `json:"lateCascade,omitempty"`
	UntaggedDisks             bool `json:"untaggedDisks,omitempty"`
	FullStatusLists           bool `json:"fullStatusLists,omitempty"`
	OmitPowerState            bool `json:"omitPowerState,omitempty"`

	DeleteBackendPoolsInUse bool `json:"deleteBackendPoolsInUse,omitempty"`
	OmittedSubnetsKept      bool `json:"omittedSubnetsKept,omitempty"`
	RequireIdentities       bool `json:"requireIdentities,omitempty"`
	EmptyFirstPage          bool `json:"emptyFirstPage,omitempty"`

	// PageSize, ListLagMilliseconds and RateLimits override the options of the same names.
	PageSize            int  `json:"pageSize,omitempty"`
	ListLagMilliseconds int  `json:"listLagMilliseconds,omitempty"`
	RateLimits          bool `json:"rateLimits,omitempty"`
	// CoreQuota limits the vCPUs of VMs and AKS nodes. Zero means no limit.
	CoreQuota int `json:"coreQuota,omitempty"`
	// FamilyCoreQuota does the same for each family of sizes.
	FamilyCoreQuota int `json:"familyCoreQuota,omitempty"`
	// OldMinorsLongTermOnly ends community support for Kubernetes 1.34 and before.
	OldMinorsLongTermOnly bool `json:"oldMinorsLongTermOnly,omitempty"`
	// DocumentationAddresses gives new public IPs addresses in 203.0.113.0/24, which lead nowhere, for a client that refuses loopback.
	DocumentationAddresses bool `json:"documentationAddresses,omitempty"`
	// UnregisteredProviders, ClosedSizes, MissingImages and Generation1Images are regular expressions, matched in any letter case.
	// An image is matched by its ID, or as publisher:offer:sku:version. Any other exists, in generation 2,
	// but for Cluster API's reference images, which are as published.
	UnregisteredProviders string `json:"unregisteredProviders,omitempty"`
	ClosedSizes           string `json:"closedSizes,omitempty"`
	MissingImages         string `json:"missingImages,omitempty"`
	Generation1Images     string `json:"generation1Images,omitempty"`
	// WindowsImages run Windows. UnreplicatedImages are managed images and private gallery versions that only westcentralus has.
	WindowsImages      string `json:"windowsImages,omitempty"`
	UnreplicatedImages string `json:"unreplicatedImages,omitempty"`
	// ClosedZones and FullZones are matched against a VM's size and zone, as Standard_D2s_v5/1.
	// The subscription may not use a closed zone, and a full one has no capacity, for AKS nodes either.
	ClosedZones string `json:"closedZones,omitempty"`
	FullZones   string `json:"fullZones,omitempty"`
	// FullSizes have no capacity anywhere in a region. FullSpot is matched as FullZones is, or against the size of a
	// VM without a zone, and holds for Spot VMs alone.
	FullSizes string `json:"fullSizes,omitempty"`
	FullSpot  string `json:"fullSpot,omitempty"`
	// SeparateHardware are the sizes that share no hardware, and so no availability set, with the rest.
	SeparateHardware string `json:"separateHardware,omitempty"`
	// DrainMinutes is how long AKS tries to drain a node, in Azure minutes.
	DrainMinutes int `json:"drainMinutes,omitempty"`
}

// SetBehaviour replaces a subscription's settings.
func (s *Simulator) SetBehaviour(subscriptionID string, behaviour Behaviour) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behaviours[strings.ToLower(subscriptionID)] = behaviour
}

// scaled turns a duration in Azure into one here.
func (s *Simulator) scaled(inAzure time.Duration) time.Duration {
	return time.Duration(inAzure.Minutes() * float64(s.options.OperationTime))
}
