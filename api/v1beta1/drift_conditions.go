package v1beta1

// UnconfirmedWritesAnnotation holds digests of the values that were sent to Azure and have not been seen there,
// on a CapstanCluster, an AKSControlPlane or an AKSMachinePool. Remove it to have them sent again.
const UnconfirmedWritesAnnotation = "capstan.cluster.x-k8s.io/unconfirmed-writes"

// A condition of a CapstanCluster, an AKSControlPlane and an AKSMachinePool.
const (
	// AzureDiffersCondition is present, and true, while Azure differs from the manifest in a way that another
	// write would not change. It does not affect Ready.
	AzureDiffersCondition = "AzureDiffers"
)

// Its reasons.
const (
	// ValueNotKeptReason means that Azure drops, rewrites or adds to the values in the message, so Capstan does
	// not send them again. If that matters, change the manifest, or the Azure Policy that rewrites them. The cloud
	// provider sets a tag back until the control plane is rolled out.
	// +capstan:notice:alert=CapstanManifestDiffers
	ValueNotKeptReason = "ValueNotKept"
	// ShapeChangedReason means that an agent pool no longer has the shape that it was made with. Capstan replaces
	// no node to repair that. Change it back in Azure, or change the manifest's shape, which replaces the pool.
	// +capstan:notice:alert=CapstanManifestDiffers
	ShapeChangedReason = "ShapeChanged"
)
