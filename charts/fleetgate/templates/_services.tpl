{{/* Takes (list $ POLICY RULE), and gives the Service types that the rule certainly allows, as a JSON list. */}}
{{- define "fleetgate.allowedTypes" -}}
{{- $root := first . }}{{ $policy := index . 1 }}{{ $service := (last .).service | default dict -}}
{{- $vars := (get ($policy.clusters | default dict) $root.Values.cluster | default dict).vars | default dict -}}
{{- $types := list "ClusterIP" "ExternalName" -}}
{{- if hasKey $service "allowedTypes" -}}
  {{- $types = list -}}
  {{- range include "fleetgate.items" $service.allowedTypes | fromJsonArray -}}
    {{- $name := toString . | trimPrefix "${" | trimSuffix "}" -}}
    {{- $value := . -}}
    {{- if ne $name (toString .) -}}
      {{- $value = ternary (get $vars $name) (get ($policy.vars | default dict) $name) (hasKey $vars $name) -}}
    {{- end -}}
    {{- $types = concat $types (include "fleetgate.items" $value | fromJsonArray) -}}
  {{- end -}}
{{- end -}}
{{- toJson $types -}}
{{- end }}

{{/*
The matchConditions that keep back the Services which no rule could judge, as a JSON list.
There are none where Services are not registered, or where a rule may judge any Service.
*/}}
{{- define "fleetgate.serviceConditions" -}}
{{- $policy := include "fleetgate.policy" . | fromJson -}}
{{- $narrows := has "Service.core" (include "fleetgate.coveredKinds" . | fromJsonArray) -}}
{{- $needsAll := false -}}
{{- range .Values.kinds }}{{ if eq .kind "Service.core" }}{{ $needsAll = true }}{{ end }}{{ end -}}
{{- /* The types that pass unless the Service says more. The chart cannot read the rules of an existing ConfigMap. */ -}}
{{- $quiet := ternary (list "ClusterIP") (list "ClusterIP" "ExternalName") (not (empty .Values.existingConfigMap)) -}}
{{- range $rule := $policy.rules -}}
  {{- $named := include "fleetgate.items" (dig "kinds" list ($rule.match | default dict)) | fromJsonArray -}}
  {{- if $rule.service }}{{ $narrows = true }}{{ end -}}
  {{- if and (or $rule.service (has "Service.core" $named)) (or $rule.annotations $rule.labels $rule.expressions) -}}
    {{- $needsAll = true -}}
  {{- end -}}
  {{- $allowed := include "fleetgate.allowedTypes" (list $ $policy $rule) | fromJsonArray -}}
  {{- range $quiet }}{{ if not (has . $allowed) }}{{ $quiet = without $quiet . }}{{ end }}{{ end -}}
{{- end -}}
{{- $conditions := list -}}
{{- if and $narrows (not $needsAll) $quiet -}}
  {{- $keys := (.Files.Get "files/resources.yaml" | fromYaml).serviceAnnotations -}}
  {{- $tests := list
        "request.kind.group != '' || request.kind.kind != 'Service'"
        (printf "!((has(object.spec.type) ? object.spec.type : 'ClusterIP') in %s)" (toJson $quiet))
        "has(object.spec.externalIPs) && size(object.spec.externalIPs) > 0"
        (printf "has(object.metadata.annotations) && %s.exists(key, key in object.metadata.annotations)" (toJson $keys)) -}}
  {{- $conditions = list (dict "name" "no-plain-service" "expression" (join " || " $tests)) -}}
{{- end -}}
{{- toJson $conditions -}}
{{- end }}
