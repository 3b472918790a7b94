package cli

func commands() []command {
	return []command{
		serveCommand(),
		versionCommand(),
	}
}
