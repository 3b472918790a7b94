{{/* Generated from internal/hosts and internal/sources by `make manifests`. Do not edit. */}}

{{- define "hostwarden.fqdn.table" }}
- {"kind":"HTTPProxy","group":"projectcontour.io","versions":["v1"],"resource":"httpproxies","annotations":["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname","projectcontour.io/ingress.class","kubernetes.io/ingress.class"],"contourServes":true,"inClass":true,"exclusive":true}
- {"kind":"Ingress","group":"networking.k8s.io","versions":["v1"],"resource":"ingresses","annotations":["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname","nginx.ingress.kubernetes.io/use-regex","nginx.ingress.kubernetes.io/rewrite-target","nginx.ingress.kubernetes.io/ssl-passthrough","nginx.ingress.kubernetes.io/server-snippet","nginx.ingress.kubernetes.io/configuration-snippet","nginx.ingress.kubernetes.io/server-alias","nginx.ingress.kubernetes.io/from-to-www-redirect","nginx.ingress.kubernetes.io/app-root","nginx.ingress.kubernetes.io/auth-tls-secret","nginx.ingress.kubernetes.io/proxy-ssl-secret","nginx.ingress.kubernetes.io/ssl-ciphers","nginx.ingress.kubernetes.io/ssl-prefer-server-ciphers","external-dns.kubernetes.io/target","external-dns.alpha.kubernetes.io/target","projectcontour.io/ingress.class","kubernetes.io/ingress.class","cert-manager.io/issuer","cert-manager.io/cluster-issuer","kubernetes.io/tls-acme"],"builtIn":true,"contourServes":true,"inClass":true}
- {"kind":"HTTPRoute","group":"gateway.networking.k8s.io","versions":["v1"],"resource":"httproutes","annotations":["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"],"contourServes":true}
- {"kind":"GRPCRoute","group":"gateway.networking.k8s.io","versions":["v1"],"resource":"grpcroutes","annotations":["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"],"contourServes":true}
- {"kind":"TLSRoute","group":"gateway.networking.k8s.io","versions":["v1","v1alpha3","v1alpha2"],"resource":"tlsroutes","annotations":["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"],"contourServes":true}
- {"kind":"Gateway","group":"gateway.networking.k8s.io","versions":["v1"],"resource":"gateways","annotations":["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"]}
- {"kind":"ListenerSet","group":"gateway.networking.k8s.io","versions":["v1"],"resource":"listenersets","annotations":["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"]}
- {"kind":"Route","group":"route.openshift.io","versions":["v1"],"resource":"routes","annotations":["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname","external-dns.kubernetes.io/target","external-dns.alpha.kubernetes.io/target"],"builtIn":true,"inClass":true}
- {"kind":"VirtualService","group":"networking.istio.io","versions":["v1","v1beta1","v1alpha3"],"resource":"virtualservices","annotations":["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname","external-dns.kubernetes.io/target","external-dns.alpha.kubernetes.io/target"]}
- {"kind":"Istio Gateway","group":"networking.istio.io","versions":["v1","v1beta1","v1alpha3"],"resource":"gateways","annotations":["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"]}
{{- end }}

{{- define "hostwarden.source-secrets.table" }}
BuildConfig: {"api":["build.openshift.io","v1","buildconfigs"],"url":"spec.source.git.uri","secret":"spec.source.sourceSecret","reference":true}
Build: {"api":["shipwright.io","v1beta1","builds"],"url":"spec.source.git.url","secret":"spec.source.git.cloneSecret"}
BuildRun: {"api":["shipwright.io","v1beta1","buildruns"],"url":"spec.build.spec.source.git.url","secret":"spec.build.spec.source.git.cloneSecret"}
GitRepository: {"api":["source.toolkit.fluxcd.io","v1","gitrepositories"],"url":"spec.url","secret":"spec.secretRef","reference":true,"deciding":["spec.provider"]}
HelmRepository: {"api":["source.toolkit.fluxcd.io","v1","helmrepositories"],"url":"spec.url","secret":"spec.secretRef","reference":true,"exposing":["spec.passCredentials","spec.insecure"],"deciding":["spec.provider","spec.type"]}
OCIRepository: {"api":["source.toolkit.fluxcd.io","v1","ocirepositories"],"url":"spec.url","secret":"spec.secretRef","reference":true,"exposing":["spec.insecure"],"deciding":["spec.provider"]}
{{- end }}
