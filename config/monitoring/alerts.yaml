apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: capstan
spec:
  groups:
    - name: capstan
      rules:
        - alert: CapstanDeletionStuck
          expr: max by (kind, namespace, name, reason) (capstan_deletion_seconds) > 3600
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been deleting for over an hour ({{ $labels.reason }})."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstandeletionstuck
        - alert: CapstanTemplateMissing
          expr: max by (kind, namespace, name) (capstan_template_missing) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} names a machine template that does not exist."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstantemplatemissing
        - alert: CapstanCredentialsFailing
          expr: count by (namespace, cluster) (capstan_not_ready{reason=~"AuthenticationFailed|CredentialsInvalid|IdentityNotFound|IdentityNotAllowed"}) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "Capstan cannot sign in to Azure for {{ $labels.namespace }}/{{ $labels.cluster }}."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstancredentialsfailing
        - alert: CapstanPoolFailed
          expr: max by (namespace, name) (capstan_not_ready{reason="AgentPoolFailed"}) > 0
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: "Azure reports the agent pool of {{ $labels.namespace }}/{{ $labels.name }} as Failed."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanpoolfailed
        - alert: CapstanRolloutStalled
          expr: max by (kind, namespace, name) (capstan_rollout_seconds) > 7200
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been rolling out for over two hours."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanrolloutstalled
        - alert: CapstanThrottled
          expr: sum by (subscription) (rate(capstan_azure_throttled_total{by="azure"}[10m])) / sum by (subscription) (rate(capstan_azure_requests_total[10m])) > 0.01
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Azure throttles over 1% of Capstan's calls to subscription {{ $labels.subscription }}."
            runbook_url: https://github.com/capstan-provider/capstan/blob/main/docs/operations.md#capstanthrottled
