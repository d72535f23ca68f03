apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: CapstanIdentity
metadata:
  creationTimestamp: "2026-12-25T08:01:13Z"
  finalizers:
  - capstan.cluster.x-k8s.io/identity
  generation: 2
  name: aks-adopt-85zx
  resourceVersion: "18749"
  uid: b1d81d71-f440-4db7-962a-5fcc5baca3ff
spec:
  allowAdoption: true
  allowedNamespaces:
    selector: {}
  clientID: 663cb0c5-a126-46ba-b238-a7c7885e3113
  cloud:
    authorityHost: https://127.0.0.1:45183
    caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJmVENDQVNTZ0F3SUJBZ0lVT2lmZjJaVGhpaWFlN0hVTzNwenNBeTZVUWpVd0NnWUlLb1pJemowRUF3SXcKSFRFYk1Ca0dBMVVFQXhNU1FYcDFjbVVnYzJsdGRXeGhkRzl5SUVOQk1CNFhEVEkyTVRJeU5UQTJOVEkwTjFvWApEVEkzTVRJeU5UQTNOVEkwTjFvd0hURWJNQmtHQTFVRUF4TVNRWHAxY21VZ2MybHRkV3hoZEc5eUlFTkJNRmt3CkV3WUhLb1pJemowQ0FRWUlLb1pJemowREFRY0RRZ0FFWS9uc2xzSnVTMkxiSDhpM0lNdmhsMWMyd2xKUWVBOHAKUGFkZmpZSWtGVFM3WTlSWjVZY0FkQ0tyTVoyaWVCQXV2MmlZMnFyd21zUW5iM2NDYmlqZm9xTkNNRUF3RGdZRApWUjBQQVFIL0JBUURBZ0lFTUE4R0ExVWRFd0VCL3dRRk1BTUJBZjh3SFFZRFZSME9CQllFRkZRVUFnTXRUaG9RClUvSHRKTlVrVnhrUlZJVmNNQW9HQ0NxR1NNNDlCQU1DQTBjQU1FUUNJQk53NUdKRU1vYXNMdy9yVjBUNjZwb1cKbTNqL0JVU012MUd0QzB4M0hwaGJBaUFKWjRzUHlqZXhoWmEvSGVGL0l2TzNjdVV1Ym5Oc3NIVmFWUHhHUkIrZQp5dz09Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
    name: Custom
    resourceManagerEndpoint: https://127.0.0.1:45183
  secretRef:
    name: sandbox
  tenantID: 5a4db0c5-0000-4000-8000-000000000002
  type: ClientSecret
status:
  conditions:
  - lastTransitionTime: "2026-12-25T08:01:13Z"
    message: ""
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T08:01:13Z"
    message: ""
    observedGeneration: 1
    reason: NotPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T08:01:13Z"
    message: ""
    observedGeneration: 1
    reason: NotDeleting
    status: "False"
    type: Deleting
  observedGeneration: 1
  secretResourceVersion: "539"
