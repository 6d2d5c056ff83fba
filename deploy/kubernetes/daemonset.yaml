# A gpucmpd on each GPU node. It needs the secret gpucmp-tls; see kubernetes.md.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpucmpd
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gpucmpd
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gpucmpd  # By this, --on k8s:// finds the pods.
    spec:
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      shareProcessNamespace: true  # So that something reaps the children of a killed worker.
      runtimeClassName: nvidia
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 7451
        runAsGroup: 7451
        fsGroup: 7451
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gpucmpd
          image: gpucmp:0.1.0
          command:
            - gpucmpd
            - --name=$(NODE)
            - --listen=unix:/run/gpucmp/gpucmp.sock
            - --listen=0.0.0.0:7451
            - --tls-cert=/etc/gpucmp/cert.pem
            - --tls-key=/etc/gpucmp/key.pem
            - --tls-client-ca=/etc/gpucmp/ca.pem
            - --metrics=0.0.0.0:7452
            - --release-after=10s  # Contexts hold memory that other pods count on.
          env:
            - name: NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            # Instead of asking for nvidia.com/gpu, which would take the GPUs from other pods.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: GPUCMP_LOCK_DIR, value: /tmp}
          ports:
            - {name: grpc, containerPort: 7451, hostPort: 7451}
            - {name: metrics, containerPort: 7452}
          resources:
            requests: {cpu: 100m, memory: 1Gi}
          # The kubelet's gRPC probe has no certificate to show.
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
          # It fails while a GPU is in quarantine, which a restart would not mend.
          readinessProbe:
            exec:
              command: [gpucmp, status, --on, "unix:/run/gpucmp/gpucmp.sock"]
            periodSeconds: 30
            timeoutSeconds: 30
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /etc/gpucmp, readOnly: true}
            - {name: run, mountPath: /run/gpucmp}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: gpucmp-tls, defaultMode: 0440}
        - {name: run, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
