{{/* Takes (list $ NAME LABELS). */}}
{{- define "fleetgate.monitoringMetadata" -}}
{{- $metadata := include "fleetgate.metadata" (list (first .) (index . 1) "monitoring" true) | fromYaml }}
{{- merge $metadata (dict "labels" (last .)) | toJson }}
{{- end }}

{{- $name := include "fleetgate.name" . }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ include "fleetgate.monitoringMetadata" (list . $name .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: fleetgate, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
  endpoints: [{port: admin}]
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ include "fleetgate.monitoringMetadata" (list . $name .Values.prometheusRule.labels) }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ include "fleetgate.monitoringMetadata" (list . (printf "%s-dashboard" $name) .Values.dashboard.labels) }}
data:
  fleetgate.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
