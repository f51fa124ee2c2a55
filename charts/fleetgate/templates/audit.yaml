{{- if .Values.audit.enabled }}
{{- $name := printf "%s-audit" (include "fleetgate.name" .) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fleetgate.metadata" (list . $name "audit" true) | nindent 2 }}
spec:
  # One writer, even during a rollout.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "fleetgate.selector" (list . "audit") | nindent 6 }}
  template:
    metadata:
      labels: {{ merge (include "fleetgate.selector" (list . "audit") | fromYaml) .Values.podLabels | toJson }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "fleetgate.pod" . | nindent 6 }}
      containers:
        - {{- include "fleetgate.container" . | nindent 10 }}
          args:
            - audit
            - --policy=/etc/fleetgate/policy/policy.yaml
            {{- with .Values.cluster }}
            - {{ printf "--cluster=%s" . | quote }}
            {{- end }}
            - --every={{ .Values.audit.interval }}
            {{- with .Values.logLevel }}
            - --log-level={{ . }}
            {{- end }}
            - "--admin-listen={{ include "fleetgate.address" (list . 8080) }}"
            {{- if .Values.audit.reports }}
            - --write-reports
            {{- end }}
          ports:
            - {name: admin, containerPort: 8080}
          resources: {{ toJson .Values.audit.resources }}
          volumeMounts:
            - {name: policy, mountPath: /etc/fleetgate/policy, readOnly: true}
      volumes:
        - {name: policy, configMap: {name: {{ include "fleetgate.configMap" . | quote }}}}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "fleetgate.metadata" (list . $name "audit" true) | nindent 2 }}
spec:
  selector:
    {{- include "fleetgate.selector" (list . "audit") | nindent 4 }}
  ports:
    - {name: admin, port: 8080, targetPort: admin}
{{- end }}
