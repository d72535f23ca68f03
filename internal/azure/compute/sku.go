package compute

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/capstan-provider/capstan/internal/azure"
)

const (
	// catalogLifetime is long because a region's offer rarely changes and its list runs to megabytes.
	catalogLifetime = 6 * time.Hour
	// closedLifetime is how soon a size that was closed is looked at again, since someone may be getting it opened.
	closedLifetime = 10 * time.Minute
	// leastFaultDomains is what every region with availability sets allows.
	leastFaultDomains = 2
)

// Size is what a region says of a VM size.
type Size struct {
	// Name is spelt as Azure spells it.
	Name         string
	CPUs, GPUs   int64
	MemoryMiB    int64
	MaxDataDisks int
	// Architecture is amd64 or arm64.
	Architecture string
	// Family names its quota, and QuotaCPUs is what it takes of that.
	Family    string
	QuotaCPUs int64
	// Generations are those of the images that it boots: V1, V2 or both.
	Generations []string
	// Closed means that the region has it and this subscription may not use it.
	Closed bool
	// Zones are those in which this subscription may use it.
	Zones []string

	PremiumStorage, AcceleratedNetworking, EphemeralOSDisk, TrustedLaunch bool
}

// UnknownSizeError means that a region does not offer a VM size.
type UnknownSizeError struct{ Size, Location string }

func (e *UnknownSizeError) Error() string {
	return fmt.Sprintf("%s has no VM size %s: choose a vmSize from \"az vm list-skus --location %s\"", e.Location, e.Size, e.Location)
}

// catalog is what one region offers.
type catalog struct {
	sizes        map[string]Size
	zones        []string
	faultDomains int32
}

// Size describes a VM size, named in any letter case. It returns an *UnknownSizeError if the region lacks it.
func (c *Client) Size(ctx context.Context, location, name string) (Size, error) {
	offer, err := c.catalog(ctx, location)
	if err == nil && offer.sizes[strings.ToLower(name)].Closed {
		offer, err = c.catalogWithin(ctx, location, closedLifetime)
	}
	if err != nil {
		return Size{}, err
	}
	size, found := offer.sizes[strings.ToLower(name)]
	if !found {
		return Size{}, &UnknownSizeError{Size: name, Location: azure.Location(location)}
	}
	return size, nil
}

// Zones returns a region's availability zones in order.
func (c *Client) Zones(ctx context.Context, location string) ([]string, error) {
	offer, err := c.catalog(ctx, location)
	if err != nil {
		return nil, err
	}
	return slices.Clone(offer.zones), nil
}

func (c *Client) catalog(ctx context.Context, location string) (*catalog, error) {
	return c.catalogWithin(ctx, location, catalogLifetime)
}

func (c *Client) catalogWithin(ctx context.Context, location string, age time.Duration) (*catalog, error) {
	region := azure.Location(location)
	if region == "" {
		return nil, azure.ErrNoLocation
	}
	return c.catalogs.Get(ctx, region, c.session.Now().Add(-age), func(ctx context.Context) (*catalog, error) {
		return c.readCatalog(ctx, region)
	})
}

func (c *Client) readCatalog(ctx context.Context, region string) (*catalog, error) {
	offer := &catalog{sizes: map[string]Size{}, faultDomains: leastFaultDomains}
	filter := fmt.Sprintf("location eq '%s'", strings.ReplaceAll(region, "'", "''"))
	pager := c.skus.NewListPager(&armcompute.ResourceSKUsClientListOptions{Filter: &filter})
	err := azure.EachPage(ctx, pager, func(page armcompute.ResourceSKUsClientListResponse) {
		for _, sku := range page.Value {
			offer.add(sku)
		}
	})
	if err == nil && len(offer.sizes) == 0 {
		// Taken at its word, it would leave the region without zones for hours.
		err = azure.Contradiction("Azure lists none: if this lasts, check the spelling of the location")
	}
	if err != nil {
		return nil, fmt.Errorf("listing the VM sizes of %s: %w", region, err)
	}
	slices.Sort(offer.zones)
	offer.zones = slices.Compact(offer.zones)
	return offer, nil
}

func (c *catalog) add(sku *armcompute.ResourceSKU) {
	can := capabilities{}
	for _, capability := range sku.Capabilities {
		can[ptr.Deref(capability.Name, "")] = ptr.Deref(capability.Value, "")
	}
	name := ptr.Deref(sku.Name, "")

	switch strings.ToLower(ptr.Deref(sku.ResourceType, "")) {
	case "availabilitysets":
		if most := can.number("MaximumPlatformFaultDomainCount"); strings.EqualFold(name, alignedSKU) && most > 0 {
			c.faultDomains = int32(most)
		}
	case "virtualmachines":
		size := can.size(name)
		size.Zones, size.Family = openZones(sku), ptr.Deref(sku.Family, "")
		size.Closed = slices.ContainsFunc(sku.Restrictions, func(restriction *armcompute.ResourceSKURestrictions) bool {
			return ptr.Deref(restriction.Type, "") == armcompute.ResourceSKURestrictionsTypeLocation
		})
		if size.Closed {
			size.Zones = nil
		}
		c.zones = append(c.zones, size.Zones...)
		c.sizes[strings.ToLower(name)] = size
	}
}

// openZones leaves out the zones that Azure lists for a size and then closes to this subscription.
func openZones(sku *armcompute.ResourceSKU) []string {
	zones := sets.New[string]()
	for _, place := range sku.LocationInfo {
		for _, zone := range place.Zones {
			zones.Insert(*zone)
		}
	}
	for _, restriction := range sku.Restrictions {
		for _, zone := range ptr.Deref(restriction.RestrictionInfo, armcompute.ResourceSKURestrictionInfo{}).Zones {
			zones.Delete(*zone)
		}
	}
	return sets.List(zones)
}

type capabilities map[string]string

func (c capabilities) has(name string) bool { return strings.EqualFold(c[name], "True") }

// number is zero for a capability that the SKU does not list.
func (c capabilities) number(name string) float64 {
	value, _ := strconv.ParseFloat(c[name], 64)
	return value
}

func (c capabilities) size(name string) Size {
	size := Size{
		Name:                  name,
		CPUs:                  int64(c.number("vCPUs")),
		QuotaCPUs:             int64(c.number("vCPUs")),
		Generations:           strings.FieldsFunc(c["HyperVGenerations"], func(r rune) bool { return r == ',' }),
		GPUs:                  int64(c.number("GPUs")),
		MemoryMiB:             int64(c.number("MemoryGB") * 1024),
		MaxDataDisks:          int(c.number("MaxDataDiskCount")),
		Architecture:          "amd64",
		PremiumStorage:        c.has("PremiumIO"),
		AcceleratedNetworking: c.has("AcceleratedNetworkingEnabled"),
		EphemeralOSDisk:       c.has("EphemeralOSDiskSupported"),
		TrustedLaunch:         !c.has("TrustedLaunchDisabled"),
	}
	// A constrained size, such as Standard_E8-4s_v5, shows the guest fewer processors than it has.
	if available := int64(c.number("vCPUsAvailable")); available > 0 {
		size.CPUs = available
	}
	if strings.EqualFold(c["CpuArchitectureType"], "Arm64") {
		size.Architecture = "arm64"
	}
	return size
}
