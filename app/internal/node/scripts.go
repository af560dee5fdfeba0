package node

import "context"

// scriptState is the node's part in running scripts.
type scriptState struct{}

// loadScripts compiles the configured scripts, before the store is open.
func (n *Node) loadScripts(context.Context) error { return nil }

// addScripts gives the scripts their hooks, routes and jobs.
func (n *Node) addScripts() {}

// watchScripts picks up edited files until ctx ends.
func (n *Node) watchScripts(context.Context) {}

// closeScripts stops the workers. It may be called whatever became of loadScripts.
func (n *Node) closeScripts() {}
