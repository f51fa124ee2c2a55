# For a Service named fleetgate in the namespace fleetgate. Name your own CA issuer:
# with a self-signed one, each renewal would also change the CA, and requests would fail in between.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: fleetgate-serving
  namespace: fleetgate
spec:
  secretName: fleetgate-serving
  dnsNames: [fleetgate.fleetgate.svc]
  issuerRef: {kind: ClusterIssuer, name: internal-ca}
