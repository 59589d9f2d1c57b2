package cli

import "github.com/spf13/cobra"

func commands() []*cobra.Command {
	return []*cobra.Command{
		serveCommand(),
		demoCommand(),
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
		receiveCommand(),
		signCommand(),
		verifyCommand(),
		eventsCommand(),
		deliveriesCommand(),
		retryCommand(),
		replayCommand(),
		cancelCommand(),
		discardCommand(),
		eraseCommand(),
		deadLettersCommand(),
		bulkCommand(),
		jobsCommand(),
		backupCommand(),
		publishCommand(),
		sourcesCommand(),
		endpointsCommand(),
		routesCommand(),
		tenantsCommand(),
		tokensCommand(),
		auditCommand(),
		healthCommand(),
		sloCommand(),
		alertsCommand(),
		refusalsCommand(),
		whoamiCommand(),
		rotateKeyCommand(),
	}
}
