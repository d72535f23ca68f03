# make generate fills in the reasons that each rule selects of capstan_trouble, from their markers in api/v1beta1.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: capstan
spec:
  groups:
    - name: capstan
      rules:
        - alert: CapstanClusterGone
          expr: max by (namespace, cluster) (capstan_trouble{reason=~"ManagedClusterGone"})
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "The AKS cluster of {{ $labels.namespace }}/{{ $labels.cluster }} was deleted outside Capstan."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanclustergone
        - alert: CapstanClusterFailed
          expr: max by (namespace, cluster) (capstan_trouble{reason=~"ManagedClusterFailed"})
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: "Azure reports the AKS cluster of {{ $labels.namespace }}/{{ $labels.cluster }} as Failed."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanclusterfailed
        - alert: CapstanPoolGone
          # The pool is back within minutes, so the alert stays for an hour more.
          expr: max by (namespace, name, cluster) (max_over_time(capstan_trouble{reason=~"AgentPoolGone"}[1h]))
          labels: {severity: warning}
          annotations:
            summary: "An agent pool of {{ $labels.namespace }}/{{ $labels.name }} was deleted outside Capstan."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanpoolgone
        - alert: CapstanPoolFailed
          expr: >-
            max by (namespace, name) (capstan_not_ready{reason="AgentPoolFailed"}) > 0
            or max by (namespace, name) (capstan_trouble{reason=~"AgentPoolFailed"})
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: "Azure reports the agent pool of {{ $labels.namespace }}/{{ $labels.name }} as Failed."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanpoolfailed
        - alert: CapstanMachineDown
          expr: max by (kind, namespace, name, cluster, reason, control_plane) (capstan_trouble{reason=~"VMFailed|VMGone|VMNotRunning"})
          for: 5m
          labels: {severity: '{{ if eq $labels.control_plane "true" }}critical{{ else }}warning{{ end }}'}
          annotations:
            summary: "The VM of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has failed, is stopped or is gone ({{ $labels.reason }})."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanmachinedown
        - alert: CapstanNodesNotReady
          expr: count by (namespace, cluster) (capstan_trouble{reason=~"AKSNodesNotReady|LastSystemNode|MachinesNotReady|ReplicasHeldByPreservedMachines"})
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "Cluster {{ $labels.namespace }}/{{ $labels.cluster }} has fewer ready nodes than its manifests ask for."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstannodesnotready
        - alert: CapstanCredentialsFailing
          expr: >-
            count by (namespace, cluster) (capstan_not_ready{reason=~"AuthenticationFailed|CredentialsInvalid|IdentityNotFound|IdentityNotAllowed"}) > 0
            or count by (namespace, cluster) (capstan_trouble{reason=~"AuthenticationFailed|CredentialsInvalid|IdentityNotAllowed|IdentityNotFound"})
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "Capstan cannot sign in to Azure {{ if $labels.cluster }}for {{ $labels.namespace }}/{{ $labels.cluster }}{{ else }}with one of its identities{{ end }}."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstancredentialsfailing
        - alert: CapstanAzureRefused
          expr: max by (kind, namespace, name, cluster, reason) (capstan_trouble{reason=~"AzureRefused"})
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Azure refuses a request for {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }}."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanazurerefused
        - alert: CapstanNoCapacity
          expr: max by (kind, namespace, name, cluster, reason) (capstan_trouble{reason=~"NoCapacity"})
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Azure has no capacity or quota for {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }}."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstannocapacity
        - alert: CapstanChangeBlocked
          expr: max by (kind, namespace, name, cluster, reason) (capstan_trouble{reason=~"AdoptionNotAllowed|AgentPoolInvalid|AgentPoolUnsupported|AvailabilitySetFull|ClusterInvalid|ClusterPatchInvalid|ClusterSettingFixed|InvalidMachine|LastSystemPool|MinorVersionSkipped|NothingToAdopt|OperationAborted|PlacementRefused|SettingsConflict|SettingsTooLarge|TooManyReplicas|UnsupportedMachine|VMSizeUnknown|VersionNotOffered|WaitingForPoolVersions|WindowsPasswordUnavailable"})
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Capstan cannot carry out the manifest of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} ({{ $labels.reason }})."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanchangeblocked
        - alert: CapstanTemplateMissing
          expr: >-
            max by (kind, namespace, name) (capstan_template_missing) > 0
            or max by (kind, namespace, name) (capstan_trouble{reason=~"NotFound|WaitingForTemplate"})
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} names a machine template that does not exist."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstantemplatemissing
        - alert: CapstanResourceConflict
          expr: max by (kind, namespace, name, cluster, reason) (capstan_trouble{reason=~"AvailabilitySetMismatch|Conflict|ControlPlaneVMsExist|InfrastructureDiffers|OwnerTagLost"})
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Azure holds a resource that {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} cannot use ({{ $labels.reason }})."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanresourceconflict
        - alert: CapstanNetworkBroken
          expr: max by (kind, namespace, name, cluster, reason) (capstan_trouble{reason=~"DNSZoneNotFound|GatewayAPIMissing|GatewayEndpointInvalid|GatewayNotConfigured|PeeringNotPermitted|RoutePending|RouteRefused|RouteTableNotFound|SubnetNotFound|UsedByAnotherCluster"})
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "A part of the network of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is missing or does not work ({{ $labels.reason }})."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstannetworkbroken
        - alert: CapstanDrainBlocked
          expr: count by (namespace, cluster, reason) (capstan_trouble{reason=~"BlockedByPodDisruptionBudget|Draining|MachinePaused|UpgradeBlocked|WaitingForPreDrainHook|WaitingForPreTerminateHook|WaitingForVolumeDetach"})
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "A node of {{ $labels.namespace }}/{{ $labels.cluster }} cannot be drained ({{ $labels.reason }})."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstandrainblocked
        - alert: CapstanDeletionStuck
          expr: >-
            max by (kind, namespace, name, reason) (capstan_deletion_seconds) > 3600
            or on (kind, namespace, name) max by (kind, namespace, name, reason) (capstan_trouble{reason=~"Deleting|IdentityInUse|WaitingForClusterDeletion|WaitingForDependents"})
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been deleting for over an hour ({{ $labels.reason }})."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstandeletionstuck
        - alert: CapstanRolloutStalled
          expr: >-
            max by (kind, namespace, name) (capstan_rollout_seconds) > 7200
            or max by (kind, namespace, name) (capstan_trouble{reason=~"AgentPoolReplacing|AgentPoolUpgrading|ControlPlaneOutdated|ControlPlaneUpgrading|RollingOut"})
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been rolling out for over two hours."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanrolloutstalled
        - alert: CapstanWaitingTooLong
          expr: count by (kind, namespace, cluster, reason) (capstan_trouble{reason=~"AgentPoolScaling|AheadOfControlPlane|AzureBusy|NodeImageUnavailable|Provisioning|ScalingDown|ScalingUp|Superseded|WaitingForBootstrapData|WaitingForCluster|WaitingForControlPlaneUpgrade|WaitingForGateway|WaitingForJoinToken|WaitingForMachine|WaitingForMachinePool|WaitingForManagedCluster|WaitingForNewPool|WaitingForReplacement|WaitingForSystemPool"})
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "A {{ $labels.kind }} of {{ $labels.namespace }}/{{ $labels.cluster }} has waited for longer than is normal ({{ $labels.reason }})."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanwaitingtoolong
        - alert: CapstanReconcileFailing
          expr: count by (namespace, cluster, reason) (capstan_trouble{reason=~"AzureThrottled|AzureUnavailable|AzureUnreadable|InternalError|KubeconfigExpired|KubeconfigMissing|WorkloadUnreachable"})
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "Capstan cannot see or change the state of {{ $labels.namespace }}/{{ $labels.cluster }} ({{ $labels.reason }})."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanreconcilefailing
        - alert: CapstanThrottled
          expr: sum by (subscription) (rate(capstan_azure_throttled_total{by="azure"}[10m])) / sum by (subscription) (rate(capstan_azure_requests_total[10m])) > 0.01
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Azure throttles over 1% of Capstan's calls to subscription {{ $labels.subscription }}."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanthrottled
        - alert: CapstanManifestDiffers
          expr: max by (kind, namespace, name, cluster, reason) (capstan_trouble{reason=~"InvalidPreserveAnnotation|NoEffect|ShapeChanged|VMDiffers|ValueNotKept"})
          for: 30m
          labels: {severity: info}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} works, but not quite as its manifest says ({{ $labels.reason }})."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanmanifestdiffers
