{{- define "fleetgate.policyText" -}}
{{- if and .Values.policy .Values.existingConfigMap }}{{ fail "set policy or existingConfigMap, not both" }}{{ end -}}
{{- if and (kindIs "string" .Values.policy) (not .Values.policy) (not .Values.existingConfigMap) -}}
  {{- fail "the value `policy` is empty; pass a file that holds a policy, or leave it out for the starter" -}}
{{- end -}}
{{- .Values.policy | default (.Files.Get "files/starter.yaml") -}}
{{- end }}

{{/* The policy as JSON; empty with an existing ConfigMap, which the chart cannot read. */}}
{{- define "fleetgate.policy" -}}
{{- $policy := dict -}}
{{- if not .Values.existingConfigMap -}}
  {{- $policy = include "fleetgate.policyText" . | fromYaml -}}
  {{- if or $policy.Error (not (kindIs "slice" $policy.rules)) -}}
    {{- fail (printf "policy is not a policy file with `rules`; pass it with --set-file, and try it with `fleetgate render`. %s" ($policy.Error | default "")) -}}
  {{- end -}}
  {{- if $policy.sources }}{{ fail "the policy has `sources`, which a pod cannot read; pass the output of `fleetgate render`" }}{{ end -}}
  {{- if and $policy.clusters (not (hasKey $policy.clusters .Values.cluster)) -}}
    {{- fail (printf "set the value `cluster` to one of the policy's: %s. Quote a name that looks like a number, in the policy and in values" (keys $policy.clusters | sortAlpha | join ", ")) -}}
  {{- end -}}
  {{- if and .Values.cluster (not $policy.clusters) }}{{ fail "the value `cluster` is set, and the policy declares no clusters" }}{{ end -}}
{{- end -}}
{{- toJson $policy -}}
{{- end }}

{{/* Takes a setting that may be absent, one value or a list, and gives a JSON list. */}}
{{- define "fleetgate.items" -}}
{{- ternary . (compact (list .)) (kindIs "slice" .) | toJson -}}
{{- end }}

{{/* The kinds of the covered families, as a JSON list. */}}
{{- define "fleetgate.coveredKinds" -}}
{{- $families := (.Files.Get "files/resources.yaml" | fromYaml).families -}}
{{- $inPolicy := (include "fleetgate.policy" . | fromJson).covers | default list -}}
{{- $covers := concat (include "fleetgate.items" $inPolicy | fromJsonArray) (.Values.covers | default list) -}}
{{- range $covers -}}
  {{- if not (has . (values $families)) -}}
    {{- fail (printf "`covers` names %v, which is no family; use some of: %s" . (values $families | uniq | sortAlpha | join ", ")) -}}
  {{- end -}}
{{- end -}}
{{- $kinds := list -}}
{{- range $kind, $family := $families }}{{ if has $family $covers }}{{ $kinds = append $kinds $kind }}{{ end }}{{ end -}}
{{- toJson $kinds -}}
{{- end }}

{{/* The kinds to register, as JSON: from Kind.group to its resource. */}}
{{- define "fleetgate.kinds" -}}
{{- $known := .Files.Get "files/resources.yaml" | fromYaml -}}
{{- $kinds := deepCopy $known.primary -}}
{{- range .Values.kinds }}{{ $_ := set $kinds .kind .resource }}{{ end -}}
{{- range include "fleetgate.coveredKinds" . | fromJsonArray }}{{ $_ := set $kinds . (get $known.others .) }}{{ end -}}
{{- range (include "fleetgate.policy" . | fromJson).rules -}}
  {{- if .service }}{{ $_ := set $kinds "Service.core" "services" }}{{ end -}}
  {{- $named := dig "kinds" list (.match | default dict) -}}
  {{- range $kind := ternary $named (list $named) (kindIs "slice" $named) -}}
    {{- $kind = regexReplaceAll "\\.extensions$" (toString $kind) ".networking.k8s.io" -}}
    {{- if contains "${" $kind -}}
      {{- fail (printf "the chart cannot register %s; write the kinds out in the rule" $kind) -}}
    {{- else if hasKey $known.others $kind -}}
      {{- $_ := set $kinds $kind (get $known.others $kind) -}}
    {{- else if and (contains "." $kind) (not (hasKey $kinds $kind)) -}}
      {{- fail (printf "the policy names %s; add it to the value `kinds`, as {kind: %s, resource: PLURAL}, with the plural from `kubectl api-resources`" $kind $kind) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $kinds -}}
{{- end }}

{{/* The API group of a Kind.group. */}}
{{- define "fleetgate.group" -}}
{{- $group := regexReplaceAll "^[^.]*\\." . "" }}{{ ternary "" $group (eq $group "core") -}}
{{- end }}

{{/* The value `facts`, with what the policy needs turned on, as JSON. */}}
{{- define "fleetgate.facts" -}}
{{- $facts := deepCopy .Values.facts -}}
{{- $policy := include "fleetgate.policy" . | fromJson -}}
{{- $exceptions := $policy.exceptions | default list -}}
{{- /* A label of the namespace may stand in any setting or var, and namespaceObject in any expression. */ -}}
{{- if regexMatch "\\$\\{namespace\\.labels\\.|namespaceObject" (toJson $policy) }}{{ $_ := set $facts "namespaces" true }}{{ end -}}
{{- range $rule := $policy.rules -}}
  {{- $selectors := list $rule.match $rule.exclude -}}
  {{- range $exceptions -}}
    {{- if has $rule.name (ternary .rules (list .rules) (kindIs "slice" .rules)) }}{{ $selectors = append $selectors .match }}{{ end -}}
  {{- end -}}
  {{- $pool := $rule.nodePool | default dict -}}
  {{- range compact $selectors -}}
    {{- if hasKey . "namespaceSelector" }}{{ $_ := set $facts "namespaces" true }}{{ end -}}
    {{- if and (or (hasKey . "objectSelector") (hasKey . "nodeSelector")) (or (hasKey $pool "maxLimits") (hasKey $pool "maxReplicas")) -}}
      {{- $_ := set $facts "nodePools" true -}}
    {{- end -}}
  {{- end -}}
  {{- $sides := $rule.networkPolicy | default dict -}}
  {{- if or ($sides.egress).requireIsolation ($sides.ingress).requireIsolation }}{{ $_ := set $facts "isolation" true }}{{ end -}}
  {{- if ($rule.hosts).unique }}{{ $_ := set $facts "hosts" true }}{{ end -}}
  {{- if ($rule.certManager).issuerMustExist }}{{ $_ := set $facts "issuers" true }}{{ end -}}
{{- end -}}
{{- /* With hosts.unique, every covered kind that holds hosts is watched, whichever kinds the rule sees. */ -}}
{{- $holders := (.Files.Get "files/resources.yaml" | fromYaml).holders -}}
{{- $_ := set $facts "holders" list -}}
{{- range include "fleetgate.coveredKinds" . | fromJsonArray -}}
  {{- if and $facts.hosts (hasKey $holders .) }}{{ $_ := set $facts "holders" (append $facts.holders .) }}{{ end -}}
{{- end -}}
{{- /* With requireIsolation, NetworkPolicies and every covered kind that can isolate are guarded and listed. */ -}}
{{- $isolators := (.Files.Get "files/resources.yaml" | fromYaml).isolators -}}
{{- $_ := set $facts "isolators" list -}}
{{- range prepend (include "fleetgate.coveredKinds" . | fromJsonArray) "NetworkPolicy.networking.k8s.io" -}}
  {{- if and $facts.isolation (hasKey $isolators .) }}{{ $_ := set $facts "isolators" (append $facts.isolators .) }}{{ end -}}
{{- end -}}
{{- /* One rule may allow an external issuer, and another ask that it exists. */ -}}
{{- range ternary ($policy.rules | default list) list $facts.issuers -}}
  {{- range (.certManager).allowedExternalIssuers -}}
    {{- if not (contains "${" .group) -}}
      {{- $_ := set $facts "externalIssuerGroups" (append $facts.externalIssuerGroups .group | uniq) -}}
    {{- else if not $.Values.facts.externalIssuerGroups -}}
      {{- fail (printf "the chart cannot tell which API group %s is; list it in the value facts.externalIssuerGroups" .group) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $facts -}}
{{- end }}

{{/* The same, and what the installed policy needs: pods run that until the kubelet brings the new one. */}}
{{- define "fleetgate.grantedFacts" -}}
{{- $facts := include "fleetgate.facts" . | fromJson -}}
{{- $installed := lookup "v1" "ConfigMap" .Release.Namespace (include "fleetgate.configMap" .) -}}
{{- $before := dig "metadata" "annotations" "fleetgate.internal/facts" "{}" $installed | fromJson -}}
{{- range $fact, $now := $facts -}}
  {{- $then := get $before $fact -}}
  {{- $_ := set $facts $fact (or $now $then) -}}
  {{- if and (kindIs "slice" $now) (kindIs "slice" $then) }}{{ $_ := set $facts $fact (concat $now $then | uniq) }}{{ end -}}
{{- end -}}
{{- toJson $facts -}}
{{- end }}
