package cli

import "github.com/spf13/cobra"

func commands() []*cobra.Command {
	return []*cobra.Command{
		serveCommand(),
		stompCommand(),
		contractCommand(),
		// one per line
		checkCommand(),
		migrateCommand(),
		routeTestCommand(),
		retryPlanCommand(),
		listenCommand(),
		keygenCommand(),
		versionCommand(),
		reportCommand(),
		sendCommand(),
		signCommand(),
		verifyCommand(),
		eventsCommand(),
		deliveriesCommand(),
		retryCommand(),
		replayCommand(),
		publishCommand(),
		sourcesCommand(),
		endpointsCommand(),
		routesCommand(),
		tenantsCommand(),
		tokensCommand(),
		auditCommand(),
		whoamiCommand(),
		rotateKeyCommand(),
	}
}
