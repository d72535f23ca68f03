package v1beta1

// AKSMaintenanceKind is the work that a maintenance window is for.
// +kubebuilder:validation:Enum=ClusterUpgrades;NodeOSUpgrades;AKSReleases
type AKSMaintenanceKind string

const (
	// AKSMaintenanceClusterUpgrades is for the upgrades of autoUpgrade.channel.
	AKSMaintenanceClusterUpgrades AKSMaintenanceKind = "ClusterUpgrades"
	// AKSMaintenanceNodeOSUpgrades is for the upgrades of autoUpgrade.nodeOSChannel.
	AKSMaintenanceNodeOSUpgrades AKSMaintenanceKind = "NodeOSUpgrades"
	// AKSMaintenanceAKSReleases is for AKS's weekly releases of the control plane and add-ons.
	AKSMaintenanceAKSReleases AKSMaintenanceKind = "AKSReleases"
)

// AKSMaintenanceWindow is a recurring time in which AKS may do one kind of work.
// +kubebuilder:validation:XValidation:rule="(self.frequency == 'Weekly' || has(self.weekOfMonth)) == has(self.dayOfWeek)",message="set dayOfWeek with frequency: Weekly or with weekOfMonth, and not otherwise"
// +kubebuilder:validation:XValidation:rule="self.frequency == 'Monthly' ? has(self.dayOfMonth) != has(self.weekOfMonth) : !has(self.dayOfMonth) && !has(self.weekOfMonth)",message="frequency: Monthly needs exactly one of dayOfMonth and weekOfMonth; other frequencies take neither"
// +kubebuilder:validation:XValidation:rule="!has(self.interval) || self.interval <= (self.frequency == 'Daily' ? 7 : self.frequency == 'Weekly' ? 4 : 6)",message="lower interval: Azure allows at most 7 days, 4 weeks or 6 months"
// +kubebuilder:validation:XValidation:rule="self.__for__ != 'AKSReleases' || self.frequency == 'Weekly'",message="AKS releases every week: set frequency: Weekly on the window for AKSReleases"
type AKSMaintenanceWindow struct {
	// for is the work that may happen in the window.
	// +required
	For AKSMaintenanceKind `json:"for,omitempty"`

	// frequency is the unit in which the window recurs.
	// +required
	// +kubebuilder:validation:Enum=Daily;Weekly;Monthly
	Frequency string `json:"frequency,omitempty"`

	// interval is the number of days, weeks or months between windows. The default is 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Interval int32 `json:"interval,omitempty"`

	// dayOfWeek is the day of a Weekly window, or of a Monthly one with weekOfMonth.
	// +optional
	// +kubebuilder:validation:Enum=Monday;Tuesday;Wednesday;Thursday;Friday;Saturday;Sunday
	DayOfWeek string `json:"dayOfWeek,omitempty"`

	// weekOfMonth says which dayOfWeek of the month a Monthly window falls on.
	// +optional
	// +kubebuilder:validation:Enum=First;Second;Third;Fourth;Last
	WeekOfMonth string `json:"weekOfMonth,omitempty"`

	// dayOfMonth is the date that a Monthly window falls on.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=31
	DayOfMonth int32 `json:"dayOfMonth,omitempty"`

	// startTime is when the window opens, such as "02:00".
	// +required
	// +kubebuilder:validation:MaxLength=5
	// +kubebuilder:validation:Pattern=`^([01][0-9]|2[0-3]):[0-5][0-9]$`
	StartTime string `json:"startTime,omitempty"`

	// utcOffset is the time zone of startTime and the dates, such as "+05:30". The default is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=6
	// +kubebuilder:validation:Pattern=`^[+-](0[0-9]|1[0-4]):[0-5][0-9]$`
	UTCOffset string `json:"utcOffset,omitempty"`

	// durationHours is how long the window stays open.
	// +required
	// +kubebuilder:validation:Minimum=4
	// +kubebuilder:validation:Maximum=24
	DurationHours int32 `json:"durationHours,omitempty"`

	// notAllowedDates are freezes in which the window stays shut.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	NotAllowedDates []AKSDateSpan `json:"notAllowedDates,omitempty"`
}

// AKSDateSpan is a run of whole days.
// +kubebuilder:validation:XValidation:rule="self.start <= self.end",message="end is before start: swap them"
type AKSDateSpan struct {
	// start is the first day, such as "2027-12-23".
	// +required
	// +kubebuilder:validation:MaxLength=10
	// +kubebuilder:validation:Format=date
	Start string `json:"start,omitempty"`

	// end is the last day.
	// +required
	// +kubebuilder:validation:MaxLength=10
	// +kubebuilder:validation:Format=date
	End string `json:"end,omitempty"`
}
