{{- if eq .Values.tls.mode "certManager" }}
{{- $name := include "fleetgate.name" . }}
{{- $issuer := .Values.tls.certManager.issuerRef }}
{{- if not $issuer }}
{{- $issuer = dict "name" (printf "%s-issuer" $name) }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "fleetgate.metadata" (list . (printf "%s-self-signed" $name) "webhook" true) | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "fleetgate.metadata" (list . (printf "%s-issuer" $name) "webhook" true) | nindent 2 }}
spec:
  isCA: true
  commonName: fleetgate CA
  duration: 87600h
  secretName: {{ $name }}-issuer
  # A renewed CA keeps its key, so the certificates that it has signed stay trusted.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "fleetgate.metadata" (list . (printf "%s-issuer" $name) "webhook" true) | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-issuer}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "fleetgate.metadata" (list . (printf "%s-serving" $name) "webhook" true) | nindent 2 }}
spec:
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  secretName: {{ $name }}-serving
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {{ toJson $issuer }}
{{- end }}
