package aks

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
	"github.com/capstan-provider/capstan/internal/drift"
)

// windowNames are the only names that AKS acts on. https://learn.microsoft.com/azure/aks/planned-maintenance
var windowNames = map[infrav1.AKSMaintenanceKind]string{
	infrav1.AKSMaintenanceClusterUpgrades: "aksManagedAutoUpgradeSchedule",
	infrav1.AKSMaintenanceNodeOSUpgrades:  "aksManagedNodeOSUpgradeSchedule",
	infrav1.AKSMaintenanceAKSReleases:     "default",
}

// WindowField names a maintenance window as Azure does, for Events and lists of differences.
func WindowField(kind infrav1.AKSMaintenanceKind) string {
	return "maintenanceConfigurations." + windowNames[kind]
}

// WindowDifferences returns how a cluster's window of one kind differs, if it does. A nil want asks for none.
func (c *Client) WindowDifferences(ctx context.Context, ref ClusterRef, kind infrav1.AKSMaintenanceKind, want *infrav1.AKSMaintenanceWindow) ([]drift.Difference, error) {
	live, found, err := c.windows.Get(ctx, c.WindowID(ref, kind), azure.Cached)
	if err != nil {
		return nil, fmt.Errorf("reading the maintenance window for %s: %w", kind, err)
	}
	if found && live == nil {
		live = &armcontainerservice.MaintenanceWindow{}
	}
	return windowDifferences(kind, live, want)
}

// WindowDifferences returns how the window in the answer differs, if it has one.
func (a *Answer) WindowDifferences(kind infrav1.AKSMaintenanceKind, want *infrav1.AKSMaintenanceWindow) []drift.Difference {
	live := value(answered[armcontainerservice.MaintenanceConfiguration](a).Properties).MaintenanceWindow
	if live == nil {
		return nil
	}
	// The window has been encoded for the request.
	differences, _ := windowDifferences(kind, live, want)
	return differences
}

func windowDifferences(kind infrav1.AKSMaintenanceKind, live *armcontainerservice.MaintenanceWindow, want *infrav1.AKSMaintenanceWindow) (_ []drift.Difference, err error) {
	var model *armcontainerservice.MaintenanceWindow
	if want != nil {
		if model, err = windowModel(*want); err != nil {
			return nil, err
		}
	}
	difference := drift.Between(WindowField(kind), live, model)
	if (live == nil) == (model == nil) && satisfies("", drift.Canonical(difference.Have), drift.Canonical(difference.Want)) {
		return nil, nil
	}
	return []drift.Difference{difference}, nil
}

// SetWindow replaces a cluster's window of one kind, or removes it if want is nil. Azure does so at once.
func (c *Client) SetWindow(ctx context.Context, ref ClusterRef, kind infrav1.AKSMaintenanceKind, want *infrav1.AKSMaintenanceWindow) (azure.WriteState, error) {
	w := azure.Write{Method: http.MethodPut, ID: c.WindowID(ref, kind), Digest: digestOf(want)}
	return c.writeCluster(ctx, ref, w, func(*armcontainerservice.ManagedCluster) error {
		if want == nil {
			_, err := c.maintenance.Delete(ctx, ref.Group, ref.Name, windowNames[kind], nil)
			return azure.IgnoreNotFound(err)
		}
		model, err := windowModel(*want)
		if err != nil {
			return err
		}
		_, err = c.maintenance.CreateOrUpdate(ctx, ref.Group, ref.Name, windowNames[kind], armcontainerservice.MaintenanceConfiguration{
			Properties: &armcontainerservice.MaintenanceConfigurationProperties{MaintenanceWindow: model},
		}, nil)
		return err
	})
}

// WindowID returns the resource ID of a maintenance window.
func (c *Client) WindowID(ref ClusterRef, kind infrav1.AKSMaintenanceKind) string {
	return c.ClusterID(ref) + "/maintenanceConfigurations/" + windowNames[kind]
}

func (c *Client) getWindow(ctx context.Context, id string) (*armcontainerservice.MaintenanceWindow, error) {
	parsed, err := arm.ParseResourceID(id)
	if err != nil {
		return nil, err
	}
	response, err := c.maintenance.Get(ctx, parsed.ResourceGroupName, parsed.Parent.Name, parsed.Name, nil)
	return value(response.Properties).MaintenanceWindow, err
}

func windowModel(window infrav1.AKSMaintenanceWindow) (*armcontainerservice.MaintenanceWindow, error) {
	model := &armcontainerservice.MaintenanceWindow{
		DurationHours: &window.DurationHours, StartTime: &window.StartTime,
		UTCOffset:       new(cmp.Or(window.UTCOffset, "+00:00")),
		Schedule:        schedule(window),
		NotAllowedDates: []*armcontainerservice.DateSpan{},
	}
	for _, span := range window.NotAllowedDates {
		start, startErr := time.Parse(time.DateOnly, span.Start)
		end, endErr := time.Parse(time.DateOnly, span.End)
		if err := cmp.Or(startErr, endErr); err != nil {
			return nil, fmt.Errorf("notAllowedDates of the window for %s: %w", window.For, err)
		}
		model.NotAllowedDates = append(model.NotAllowedDates, &armcontainerservice.DateSpan{Start: &start, End: &end})
	}
	return model, nil
}

func schedule(window infrav1.AKSMaintenanceWindow) *armcontainerservice.Schedule {
	interval := new(cmp.Or(window.Interval, 1))
	day := text[armcontainerservice.WeekDay](window.DayOfWeek)
	switch {
	case window.Frequency == "Daily":
		return &armcontainerservice.Schedule{Daily: &armcontainerservice.DailySchedule{IntervalDays: interval}}
	case window.Frequency == "Weekly":
		return &armcontainerservice.Schedule{Weekly: &armcontainerservice.WeeklySchedule{IntervalWeeks: interval, DayOfWeek: day}}
	case window.WeekOfMonth != "":
		return &armcontainerservice.Schedule{RelativeMonthly: &armcontainerservice.RelativeMonthlySchedule{
			IntervalMonths: interval, DayOfWeek: day, WeekIndex: text[armcontainerservice.Type](window.WeekOfMonth),
		}}
	default:
		return &armcontainerservice.Schedule{AbsoluteMonthly: &armcontainerservice.AbsoluteMonthlySchedule{
			IntervalMonths: interval, DayOfMonth: &window.DayOfMonth,
		}}
	}
}
