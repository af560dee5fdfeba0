package cli

type qrCommands struct{}
