package cli

type transferCommands struct{}
