package aks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/azure"
)

type maintenanceConfiguration = armcontainerservice.MaintenanceConfiguration

func (c *Client) listWindows(ctx context.Context, ref ClusterRef) ([]maintenanceConfiguration, error) {
	all, err := azure.List[maintenanceConfiguration](ctx, c.session, azure.URI(c.ClusterID(ref)+"/maintenanceConfigurations", apiVersion))
	if err != nil {
		return nil, fmt.Errorf("listing the maintenance windows: %w", err)
	}
	slices.SortFunc(all, func(a, b maintenanceConfiguration) int { return strings.Compare(value(a.Name), value(b.Name)) })
	return all, nil
}

func (e *Export) exportWindows(configurations []maintenanceConfiguration) {
	for _, configuration := range configurations {
		spec, name := e.ControlPlane, value(configuration.Name)
		window := windowOf(value(value(configuration.Properties).MaintenanceWindow))
		for kind, known := range windowNames {
			if strings.EqualFold(name, known) {
				window.For = kind
			}
		}
		if spec.MaintenanceWindows = append(slices.Clone(spec.MaintenanceWindows), window); e.acceptsControlPlane(spec) {
			e.ControlPlane = spec
		} else {
			e.leaveOut("", "maintenanceConfigurations."+name, "spec.maintenanceWindows takes only a maintenanceWindow under one of AKS's three names")
		}
	}
}

// windowOf is windowModel backwards.
func windowOf(model armcontainerservice.MaintenanceWindow) infrav1.AKSMaintenanceWindow {
	window := infrav1.AKSMaintenanceWindow{StartTime: value(model.StartTime), DurationHours: value(model.DurationHours)}
	if offset := value(model.UTCOffset); offset != "+00:00" {
		window.UTCOffset = offset
	}
	switch schedule := value(model.Schedule); {
	case schedule.Daily != nil:
		window.Frequency, window.Interval = "Daily", value(schedule.Daily.IntervalDays)
	case schedule.Weekly != nil:
		window.Frequency, window.Interval, window.DayOfWeek = "Weekly", value(schedule.Weekly.IntervalWeeks), string(value(schedule.Weekly.DayOfWeek))
	case schedule.AbsoluteMonthly != nil:
		window.Frequency, window.Interval, window.DayOfMonth = "Monthly", value(schedule.AbsoluteMonthly.IntervalMonths), value(schedule.AbsoluteMonthly.DayOfMonth)
	case schedule.RelativeMonthly != nil:
		relative := schedule.RelativeMonthly
		window.Frequency, window.Interval = "Monthly", value(relative.IntervalMonths)
		window.DayOfWeek, window.WeekOfMonth = string(value(relative.DayOfWeek)), string(value(relative.WeekIndex))
	}
	if window.Interval == 1 {
		window.Interval = 0
	}
	for _, span := range model.NotAllowedDates {
		window.NotAllowedDates = append(window.NotAllowedDates, infrav1.AKSDateSpan{
			Start: value(span.Start).Format(time.DateOnly), End: value(span.End).Format(time.DateOnly),
		})
	}
	return window
}
