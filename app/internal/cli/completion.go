package cli

type completionCommands struct{}
