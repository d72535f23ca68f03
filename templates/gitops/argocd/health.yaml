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
    -- make generate fills in these three tables from the reasons in api/v1beta1.
    local degraded = {
      AdoptionNotAllowed = true,
      AgentPoolFailed = true,
      AgentPoolGone = true,
      AgentPoolInvalid = true,
      AgentPoolUnsupported = true,
      AuthenticationFailed = true,
      AvailabilitySetFull = true,
      AvailabilitySetMismatch = true,
      AzureRefused = true,
      ClusterInvalid = true,
      ClusterPatchInvalid = true,
      ClusterSettingFixed = true,
      Conflict = true,
      ControlPlaneVMsExist = true,
      CredentialsInvalid = true,
      DNSZoneNotFound = true,
      GatewayAPIMissing = true,
      GatewayEndpointInvalid = true,
      GatewayNotConfigured = true,
      IdentityNotAllowed = true,
      IdentityNotFound = true,
      InfrastructureDiffers = true,
      InvalidMachine = true,
      KubeconfigExpired = true,
      ManagedClusterFailed = true,
      ManagedClusterGone = true,
      MinorVersionSkipped = true,
      NoCapacity = true,
      NothingToAdopt = true,
      OperationAborted = true,
      OwnerTagLost = true,
      PlacementRefused = true,
      ReplicasHeldByPreservedMachines = true,
      RouteRefused = true,
      RouteTableNotFound = true,
      SettingsConflict = true,
      SettingsTooLarge = true,
      SubnetNotFound = true,
      TooManyReplicas = true,
      UnsupportedMachine = true,
      VMFailed = true,
      VMGone = true,
      VMNotRunning = true,
      VMSizeUnknown = true,
      VersionNotOffered = true,
      WaitingForPoolVersions = true,
      WindowsPasswordUnavailable = true,
    }
    local degradedIfItLasts = {
      AKSNodesNotReady = true,
      AgentPoolReplacing = true,
      AgentPoolScaling = true,
      AgentPoolUpgrading = true,
      AheadOfControlPlane = true,
      AzureBusy = true,
      AzureThrottled = true,
      AzureUnavailable = true,
      AzureUnreadable = true,
      BlockedByPodDisruptionBudget = true,
      ControlPlaneOutdated = true,
      ControlPlaneUpgrading = true,
      Deleting = true,
      Draining = true,
      IdentityInUse = true,
      InternalError = true,
      KubeconfigMissing = true,
      LastSystemNode = true,
      LastSystemPool = true,
      MachinePaused = true,
      MachinesNotReady = true,
      NodeImageUnavailable = true,
      NotFound = true,
      Provisioning = true,
      RollingOut = true,
      RoutePending = true,
      ScalingDown = true,
      ScalingUp = true,
      Superseded = true,
      UpgradeBlocked = true,
      WaitingForBootstrapData = true,
      WaitingForCluster = true,
      WaitingForClusterDeletion = true,
      WaitingForControlPlaneUpgrade = true,
      WaitingForDependents = true,
      WaitingForGateway = true,
      WaitingForJoinToken = true,
      WaitingForMachine = true,
      WaitingForMachinePool = true,
      WaitingForManagedCluster = true,
      WaitingForNewPool = true,
      WaitingForPreDrainHook = true,
      WaitingForPreTerminateHook = true,
      WaitingForReplacement = true,
      WaitingForSystemPool = true,
      WaitingForTemplate = true,
      WaitingForVolumeDetach = true,
      WorkloadUnreachable = true,
    }
    local suspended = {
      AgentPoolStopped = true,
      AwaitingConfirmation = true,
      ManagedClusterStopped = true,
      Paused = true,
    }

    local status = obj.status or {}
    local lasted = {}
    for _, trouble in ipairs(status.troubles or {}) do
      lasted[trouble.reason] = trouble.needsPerson
    end
    local found, fault = {}, nil
    for _, condition in ipairs(status.conditions or {}) do
      found[condition.type] = condition
      -- A deletion keeps only Ready and Deleting up to date.
      local current = (condition.observedGeneration or status.observedGeneration) == obj.metadata.generation and
        (obj.metadata.deletionTimestamp == nil or condition.type == "Ready" or condition.type == "Deleting")
      local needsPerson = degraded[condition.reason] or (degradedIfItLasts[condition.reason] and lasted[condition.reason])
      if current and needsPerson and (fault == nil or #(condition.message or "") > #(fault.message or "")) then
        fault = condition
      end
    end
    local function holds(name) return found[name] ~= nil and found[name].status == "True" end

    if holds("Paused") then
      return {status = "Suspended", message = found.Paused.message}
    elseif fault ~= nil then
      return {status = "Degraded", message = fault.message}
    elseif holds("Deleting") then
      return {status = "Progressing", message = found.Deleting.message}
    elseif found.Ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for Capstan"}
    elseif holds("Reconciling") then
      return {status = "Progressing", message = found.Reconciling.message}
    elseif holds("Ready") then
      return {status = "Healthy", message = found.Ready.message}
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
