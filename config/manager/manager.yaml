apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: system
  labels:
    control-plane: controller-manager
spec:
  replicas: 1
  selector:
    matchLabels:
      control-plane: controller-manager
  template:
    metadata:
      labels:
        control-plane: controller-manager
    spec:
      serviceAccountName: manager
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          effect: NoSchedule
      containers:
        - name: manager
          image: localhost/capstan-manager:dev
          command: [/manager]
          args:
            - --leader-elect
            - --diagnostics-address=${CAPI_DIAGNOSTICS_ADDRESS:=:8443}
            - --insecure-diagnostics=${CAPI_INSECURE_DIAGNOSTICS:=false}
            - --sync-period=${CAPSTAN_SYNC_PERIOD:=10m}
            - --poll-interval=${CAPSTAN_POLL_INTERVAL:=10s}
            - --leftover-scan-period=${CAPSTAN_LEFTOVER_SCAN_PERIOD:=1h}
            - --azure-rate-factor=${CAPSTAN_AZURE_RATE_FACTOR:=1}
            - --gateway=${CAPSTAN_GATEWAY:=}
            - --gateway-port=${CAPSTAN_GATEWAY_PORT:=443}
            - --gateway-domain=${CAPSTAN_GATEWAY_DOMAIN:=}
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
          ports:
            - {name: webhook-server, containerPort: 9443}
            - {name: healthz, containerPort: 9440}
            - {name: metrics, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /readyz, port: healthz}
          livenessProbe:
            httpGet: {path: /healthz, port: healthz}
            initialDelaySeconds: 15
          resources:
            requests: {cpu: 200m, memory: 320Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            runAsUser: 65532
            runAsGroup: 65532
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
            - {name: azure-identity-token, mountPath: /var/run/secrets/azure/tokens, readOnly: true}
      volumes:
        - name: cert
          secret:
            secretName: capstan-webhook-service-cert
        # Projected here, workload identity needs no mutating webhook in the management cluster.
        - name: azure-identity-token
          projected:
            sources:
              - serviceAccountToken:
                  audience: ${CAPSTAN_WORKLOAD_IDENTITY_AUDIENCE:=api://AzureADTokenExchange}
                  expirationSeconds: 3600
                  path: azure-identity-token
