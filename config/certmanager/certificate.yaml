apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: selfsigned-issuer
  namespace: system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: serving-cert
  namespace: system
spec:
  dnsNames:
    - capstan-webhook-service.capstan-system.svc
    - capstan-webhook-service.capstan-system.svc.cluster.local
  issuerRef:
    kind: Issuer
    name: capstan-selfsigned-issuer
  secretName: capstan-webhook-service-cert
