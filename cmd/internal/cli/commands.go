package cli

func commands() []command {
	return []command{
		serveCommand(),
		hostsCommand(),
		checkCommand(),
		diffCommand(),
		auditCommand(),
		explainCommand(),
		grantsCommand(),
		snapshotCommand(),
		configCommand(),
		completionCommand(),
		versionCommand(),
	}
}
