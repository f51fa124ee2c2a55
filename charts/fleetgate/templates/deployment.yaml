{{- $name := include "fleetgate.name" . }}
{{- $tls := .Values.tls }}
{{- if and $tls.clientAuth.commonNames (not $tls.clientAuth.configMap) }}
{{- fail "tls.clientAuth.commonNames checks nothing without a CA; set tls.clientAuth.configMap" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fleetgate.metadata" (list . $name "webhook" true) | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "fleetgate.selector" (list . "webhook") | nindent 6 }}
  # Nothing here depends on the policy's text, so a change of policy restarts no pod.
  template:
    metadata:
      labels: {{ merge (include "fleetgate.selector" (list . "webhook") | fromYaml) .Values.podLabels | toJson }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 35 }}
      {{- include "fleetgate.pod" . | nindent 6 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          # A replica beside the other is better than one that cannot start.
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "fleetgate.selector" (list $ "webhook") | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
        {{- end }}
      containers:
        - {{- include "fleetgate.container" . | nindent 10 }}
          args:
            - serve
            - --policy=/etc/fleetgate/policy/policy.yaml
            {{- with .Values.cluster }}
            - {{ printf "--cluster=%s" . | quote }}
            {{- end }}
            - "--listen={{ include "fleetgate.address" (list . 8443) }}"
            - "--admin-listen={{ include "fleetgate.address" (list . 8080) }}"
            - --own-namespace={{ .Release.Namespace }}
            - --drain-delay={{ .Values.drainSeconds }}s
            - --reservation-lifetime={{ .Values.reservationSeconds }}s
            - {{ printf "--max-body=%s" .Values.maxBody | quote }}
            - --max-connections={{ .Values.maxConnections }}
            {{- with .Values.logLevel }}
            - --log-level={{ . }}
            {{- end }}
            {{- if .Values.existingConfigMap }}
            - --registered-kinds={{ include "fleetgate.kinds" . | fromJson | keys | sortAlpha | join "," }}
            {{- end }}
            {{- if eq $tls.mode "selfManaged" }}
            - --tls-secret={{ $name }}-ca
            - --service={{ $name }}
            - --webhook-configuration={{ $name }}
            - --cert-lifetime={{ $tls.selfManaged.certLifetime }}
            - --ca-lifetime={{ $tls.selfManaged.caLifetime }}
            - --ca-trust-delay={{ $tls.selfManaged.caTrustDelay }}
            {{- else }}
            - --tls-cert=/etc/fleetgate/tls/tls.crt
            - --tls-key=/etc/fleetgate/tls/tls.key
            {{- end }}
            {{- if $tls.clientAuth.configMap }}
            - --client-ca=/etc/fleetgate/client-ca/ca.crt
            {{- range $tls.clientAuth.commonNames }}
            - {{ printf "--client-name=%s" . | quote }}
            {{- end }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: 8443}
            - {name: admin, containerPort: 8080}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - {name: policy, mountPath: /etc/fleetgate/policy, readOnly: true}
            {{- if ne $tls.mode "selfManaged" }}
            - {name: tls, mountPath: /etc/fleetgate/tls, readOnly: true}
            {{- end }}
            {{- if $tls.clientAuth.configMap }}
            - {name: client-ca, mountPath: /etc/fleetgate/client-ca, readOnly: true}
            {{- end }}
      volumes:
        - {name: policy, configMap: {name: {{ include "fleetgate.configMap" . | quote }}}}
        {{- if eq $tls.mode "certManager" }}
        - {name: tls, secret: {secretName: {{ $name }}-serving}}
        {{- else if eq $tls.mode "secret" }}
        - {name: tls, secret: {secretName: {{ required "tls.mode is secret, so set tls.secret.name" $tls.secret.name | quote }}}}
        {{- end }}
        {{- with $tls.clientAuth.configMap }}
        - {name: client-ca, configMap: {name: {{ quote . }}}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "fleetgate.metadata" (list . $name "webhook" true) | nindent 2 }}
spec:
  selector:
    {{- include "fleetgate.selector" (list . "webhook") | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.service.port }}, targetPort: webhook}
    - {name: admin, port: 8080, targetPort: admin}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "fleetgate.metadata" (list . $name "webhook" true) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "fleetgate.selector" (list . "webhook") | nindent 6 }}
