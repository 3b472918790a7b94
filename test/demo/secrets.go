package main

func showSourceSecrets(s *show) {
	s.say("Source secrets: three Secrets say which repositories they open, and four builds name none.")
	s.kubectl("created", "create", "namespace", "builds")
	s.kubectl("checkout created", "apply", "-n", "builds", "-f", "manifests/examples/source-secrets")

	s.say("Each BuildConfig got the Secret with the longest matching pattern, and the look-alike host got none.")
	s.kubectl("dev1\n", "get", "-n", "builds", "buildconfigs", "-o",
		"custom-columns=NAME:.metadata.name,URI:.spec.source.git.uri,SECRET:.spec.source.sourceSecret.name")

	s.say("It works for Shipwright too, and for git@host:path.")
	s.kubectl("deploy-key", "get", "-n", "builds", "builds.shipwright.io", "-o",
		"custom-columns=NAME:.metadata.name,URL:.spec.source.git.url,SECRET:.spec.source.git.cloneSecret")

	s.say("A fourth Secret has a faulty pattern, and is told so.")
	s.kubectl("it has no path", "events", "-n", "builds", "--for", "secret/partner")
}
