package compute

import infrav1 "github.com/capstan-provider/capstan/api/v1beta1"

// CheckShape returns why no VM can be made from a shape, whatever its size, region and version offer.
func CheckShape(shape infrav1.CapstanMachineShape) error {
	ample := Size{PremiumStorage: true, AcceleratedNetworking: true, EphemeralOSDisk: true, TrustedLaunch: true}
	return VMSpec{Shape: shape, Size: ample, KubernetesVersion: "v1.0.0"}.Validate()
}
