apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: copy-a}
spec: {ingressClassName: public, virtualhost: {fqdn: www.toystore.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: copy-b}
spec: {ingressClassName: public, virtualhost: {fqdn: www.toystore.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: legacy}
spec: {ingressClassName: retired, virtualhost: {fqdn: legacy.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: wild}
spec: {ingressClassName: public, virtualhost: {fqdn: "*.toystore.example"}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: left}
spec: {ingressClassName: public, virtualhost: {fqdn: left.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: right}
spec: {ingressClassName: public, virtualhost: {fqdn: right.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: giver}
spec: {ingressClassName: public, virtualhost: {fqdn: moving.example}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: dangling}
spec:
  targetRef: {kind: HTTPRoute, name: gone}
  rules: [{hosts: [old.toystore.example]}]
  authScheme: {authentication: {all: {anonymous: {}}}}
---
apiVersion: authorino.kuadrant.io/v1beta3
kind: AuthConfig
metadata: {name: by-hand}
spec: {hosts: ["api.toystore.example:8443"]}
---
apiVersion: authorino.kuadrant.io/v1beta3
kind: AuthConfig
metadata: {name: catch-all}
spec: {hosts: ["*.toystore.example"]}
---
apiVersion: authorino.kuadrant.io/v1beta3
kind: AuthConfig
metadata: {name: unrelated}
spec: {hosts: [toystore.example]}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata:
  name: faulty
  annotations:
    build.openshift.io/source-secret-match-uri-1: "git@git.mycorp.example:org/*"
stringData: {password: hunter2, ssh-privatekey: hunter2}
---
apiVersion: v1
kind: Secret
type: example.com/token
metadata:
  name: registry
  annotations:
    build.openshift.io/source-secret-match-uri-1: "*://*/*"
stringData: {password: hunter2, ssh-privatekey: hunter2}
