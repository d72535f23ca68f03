package placement

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	infrav1 "github.com/capstan-provider/capstan/api/v1beta1"
	"github.com/capstan-provider/capstan/internal/account"
	"github.com/capstan-provider/capstan/internal/azure/compute"
)

const gpuResource corev1.ResourceName = "nvidia.com/gpu"

// Capacity returns the status.capacity and status.nodeInfo from which the cluster autoscaler scales a group up from zero.
func Capacity(ctx context.Context, acct *account.Account, vmSize string, os corev1.OSName) (corev1.ResourceList, infrav1.MachineNodeInfo, error) {
	size, err := Size(ctx, acct, vmSize)
	if err != nil {
		return nil, infrav1.MachineNodeInfo{}, err
	}
	return capacity(size), infrav1.MachineNodeInfo{Architecture: size.Architecture, OperatingSystem: string(os)}, nil
}

func capacity(size compute.Size) corev1.ResourceList {
	offered := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(size.CPUs, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(size.MemoryMiB<<20, resource.BinarySI),
	}
	if size.GPUs > 0 {
		offered[gpuResource] = *resource.NewQuantity(size.GPUs, resource.DecimalSI)
	}
	return offered
}
