apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: second}
spec:
  targetRef: {kind: HTTPRoute, name: toystore}
  authScheme: {authentication: {all: {anonymous: {}}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: early}
spec:
  targetRef: {kind: HTTPRoute, name: later}
  authScheme: {authentication: {all: {anonymous: {}}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: open}
spec:
  targetRef: {kind: HTTPRoute, name: other}
  authScheme: {Authentication: {all: {anonymous: {}}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: pasted}
spec:
  targetRef: {kind: HTTPRoute, name: other}
  rules: [{hosts: ["https://me:hunter2@api.toystore.example/"]}]
  authScheme: {authentication: {all: {anonymous: {}}}}
