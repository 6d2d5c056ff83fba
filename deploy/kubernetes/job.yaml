# One run on a GPU of its own. Its log has the summary.
apiVersion: batch/v1
kind: Job
metadata:
  name: gpucmp
spec:
  backoffLimit: 0  # A finding is an answer, and would be found again.
  template:
    spec:
      restartPolicy: Never
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      runtimeClassName: nvidia
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 7451
        runAsGroup: 7451
        fsGroup: 7451
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gpucmp
          image: gpucmp:0.1.0
          command: [gpucmp, run, standard]
          env:
            - {name: GPUCMP_LOCK_DIR, value: /tmp}
          resources:
            limits: {nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
