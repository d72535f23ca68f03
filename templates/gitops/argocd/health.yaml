# Merge these keys into Argo CD's own argocd-cm.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
  labels:
    app.kubernetes.io/part-of: argocd
data:
  resource.customizations.health.infrastructure.cluster.x-k8s.io_CapstanCluster: &health |
    -- These need a person. Every other reason passes by itself.
    local degraded = {
      AuthenticationFailed = true, CredentialsInvalid = true, IdentityNotFound = true, IdentityNotAllowed = true,
      AzureRefused = true, Conflict = true, InfrastructureDiffers = true, SubnetNotFound = true,
      ManagedClusterGone = true, ManagedClusterFailed = true, MinorVersionSkipped = true, ClusterSettingFixed = true,
      ClusterPatchInvalid = true, AdoptionNotAllowed = true, NothingToAdopt = true,
      AgentPoolFailed = true, AgentPoolInvalid = true, PlacementRefused = true, AvailabilitySetMismatch = true,
      InvalidMachine = true, VMFailed = true, VMGone = true, ControlPlaneVMsExist = true,
    }
    local suspended = {ManagedClusterStopped = true, AgentPoolStopped = true, AwaitingConfirmation = true}

    local found = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      found[condition.type] = condition
    end
    local function holds(name) return found[name] ~= nil and found[name].status == "True" end

    if holds("Paused") then
      return {status = "Suspended", message = found.Paused.message}
    elseif holds("Deleting") then
      return {status = "Progressing", message = found.Deleting.message}
    elseif found.Ready == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for Capstan"}
    elseif holds("Reconciling") then
      return {status = "Progressing", message = found.Reconciling.message}
    elseif holds("Ready") then
      return {status = "Healthy", message = found.Ready.message}
    elseif degraded[found.Ready.reason] then
      return {status = "Degraded", message = found.Ready.message}
    elseif suspended[found.Ready.reason] then
      return {status = "Suspended", message = found.Ready.message}
    end
    return {status = "Progressing", message = found.Ready.message}
  resource.customizations.health.infrastructure.cluster.x-k8s.io_CapstanIdentity: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AKSControlPlane: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AKSMachinePool: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AKSMachine: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_CapstanMachineSet: *health
  resource.customizations.health.infrastructure.cluster.x-k8s.io_CapstanMachine: *health
