package node

import (
	"shorturl/app/internal/backup"
	"shorturl/app/internal/transfer/relay"
)

// addTransfer adds the local routes and the job that move data in and out.
func (n *Node) addTransfer() {
	relay.Server{Links: n.Links, Accounts: n.Accounts, Actor: n.API.LocalActor}.Register(n.Local)

	store, copies := n.Store.(backup.Store)
	if copies {
		backup.RemoveScratch(n.Config.Storage.DataDir)
	}
	switch {
	case len(n.Config.Backup.Times) == 0:
	case copies:
		n.Scheduler.Add(backup.Job(store, n.Config, n.Now, n.Log))
	default:
		n.Log.Warn("backup.times has no effect on PostgreSQL; schedule pg_dump instead")
	}
}
