package cli

type pleasanterCommands struct{}
