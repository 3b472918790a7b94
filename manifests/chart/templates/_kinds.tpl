{{/* Generated from internal/hosts and internal/sources by `make manifests`. Do not edit. */}}

{{- define "hostwarden.fqdn.table" }}
- {"kind":"HTTPProxy","group":"projectcontour.io","versions":["v1"],"resource":"httpproxies","annotations":["projectcontour.io/ingress.class","kubernetes.io/ingress.class","external-dns.alpha.kubernetes.io/hostname"],"contourServes":true,"inClass":true,"exclusive":true}
- {"kind":"Ingress","group":"networking.k8s.io","versions":["v1"],"resource":"ingresses","annotations":["projectcontour.io/ingress.class","kubernetes.io/ingress.class","external-dns.alpha.kubernetes.io/hostname","nginx.ingress.kubernetes.io/server-alias","nginx.ingress.kubernetes.io/from-to-www-redirect","cert-manager.io/issuer","cert-manager.io/cluster-issuer","kubernetes.io/tls-acme"],"builtIn":true,"contourServes":true,"inClass":true}
- {"kind":"HTTPRoute","group":"gateway.networking.k8s.io","versions":["v1"],"resource":"httproutes","annotations":["external-dns.alpha.kubernetes.io/hostname"],"contourServes":true,"parents":["gateways","listenersets"]}
- {"kind":"GRPCRoute","group":"gateway.networking.k8s.io","versions":["v1"],"resource":"grpcroutes","annotations":["external-dns.alpha.kubernetes.io/hostname"],"contourServes":true,"parents":["gateways","listenersets"]}
- {"kind":"TLSRoute","group":"gateway.networking.k8s.io","versions":["v1","v1alpha3","v1alpha2"],"resource":"tlsroutes","annotations":["external-dns.alpha.kubernetes.io/hostname"],"contourServes":true,"parents":["gateways","listenersets"]}
- {"kind":"Gateway","group":"gateway.networking.k8s.io","versions":["v1"],"resource":"gateways","annotations":["external-dns.alpha.kubernetes.io/hostname"]}
- {"kind":"ListenerSet","group":"gateway.networking.k8s.io","versions":["v1"],"resource":"listenersets","annotations":["external-dns.alpha.kubernetes.io/hostname"]}
- {"kind":"Route","group":"route.openshift.io","versions":["v1"],"resource":"routes","annotations":["external-dns.alpha.kubernetes.io/hostname"],"builtIn":true,"inClass":true}
- {"kind":"VirtualService","group":"networking.istio.io","versions":["v1","v1beta1","v1alpha3"],"resource":"virtualservices","annotations":["external-dns.alpha.kubernetes.io/hostname"]}
{{- end }}

{{- define "hostwarden.source-secrets.table" }}
BuildConfig: {"api":["build.openshift.io","v1","buildconfigs"],"url":"spec.source.git.uri","secret":"spec.source.sourceSecret","reference":true}
Build: {"api":["shipwright.io","v1beta1","builds"],"url":"spec.source.git.url","secret":"spec.source.git.cloneSecret"}
BuildRun: {"api":["shipwright.io","v1beta1","buildruns"],"url":"spec.build.spec.source.git.url","secret":"spec.build.spec.source.git.cloneSecret"}
GitRepository: {"api":["source.toolkit.fluxcd.io","v1","gitrepositories"],"url":"spec.url","secret":"spec.secretRef","reference":true,"deciding":["spec.provider"]}
HelmRepository: {"api":["source.toolkit.fluxcd.io","v1","helmrepositories"],"url":"spec.url","secret":"spec.secretRef","reference":true,"exposing":["spec.passCredentials","spec.insecure"],"deciding":["spec.provider","spec.type"]}
OCIRepository: {"api":["source.toolkit.fluxcd.io","v1","ocirepositories"],"url":"spec.url","secret":"spec.secretRef","reference":true,"exposing":["spec.insecure"],"deciding":["spec.provider"]}
{{- end }}
