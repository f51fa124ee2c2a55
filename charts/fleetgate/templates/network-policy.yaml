{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "fleetgate.metadata" (list . (include "fleetgate.name" .) "webhook" true) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: fleetgate, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
  policyTypes: [Ingress]
  ingress:
    {{- range $port, $peers := dict "webhook" .Values.networkPolicy.webhookFrom "admin" .Values.networkPolicy.metricsFrom }}
    - ports: [{port: {{ $port }}, protocol: TCP}]
      {{- with $peers }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
{{- end }}
