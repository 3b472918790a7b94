package cli

func commands() []command {
	return []command{
		serveCommand(),
		hostsCommand(),
		checkCommand(),
		auditCommand(),
		explainCommand(),
		grantsCommand(),
		snapshotCommand(),
		configCommand(),
		completionCommand(),
		versionCommand(),
	}
}
