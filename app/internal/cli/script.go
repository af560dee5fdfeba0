package cli

type scriptCommands struct{}
