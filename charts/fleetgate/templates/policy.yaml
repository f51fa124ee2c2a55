{{- $text := include "fleetgate.policyText" . }}
{{- if not .Values.existingConfigMap }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fleetgate.metadata" (list . (include "fleetgate.configMap" .) "webhook" true) | nindent 2 }}
  annotations:
    # Running pods try a changed policy for this cluster, which the same upgrade may have changed.
    fleetgate.internal/cluster: {{ .Values.cluster | quote }}
data:
  policy.yaml: {{ toJson $text }}
{{- end }}
