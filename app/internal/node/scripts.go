package node

import (
	"context"

	"shorturl/app/internal/scripts"
)

// scriptState is the node's part in running scripts.
type scriptState struct {
	Scripts *scripts.Set
}

// loadScripts compiles the configured scripts, before the store is open. A command that adds nothing compiles only
// those that it runs, so that a broken script stands in the way of no backup.
func (n *Node) loadScripts(ctx context.Context) error {
	n.Scripts = scripts.New(n.Config, n.Now, n.Log, n.Metrics)
	if !n.Create {
		return nil
	}
	return n.Scripts.Load(ctx)
}

// addScripts gives the scripts their hooks, routes and jobs.
func (n *Node) addScripts() {
	n.Scripts.Attach(scripts.Services{Links: n.Links, Accounts: n.Accounts, API: n.API, Codec: n.Codec, Scheduler: n.Scheduler})
}

// watchScripts picks up edited files until ctx ends.
func (n *Node) watchScripts(ctx context.Context) { n.Scripts.Watch(ctx) }

// closeScripts stops the workers. It may be called whatever became of loadScripts.
func (n *Node) closeScripts() { n.Scripts.Close() }
