# Workers for a Redis and an S3 store that exist already. Push the image of deploy/Dockerfile, name it below, and:
#   kubectl create secret generic speechgrid --from-env-file=FILE
# where FILE sets SPEECHGRID_BROKER, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: speechgrid-worker
spec:
  replicas: 4
  selector:
    matchLabels: {app: speechgrid-worker}
  template:
    metadata:
      labels: {app: speechgrid-worker}
    spec:
      terminationGracePeriodSeconds: 30  # a worker hands its jobs back after 20
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: registry.example.org/speechgrid:0.2.1
          # Without this, a worker would count the node's cores and not its own share.
          command: [worker, --concurrency, "2"]
          envFrom:
            - secretRef: {name: speechgrid}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
