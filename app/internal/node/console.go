package node

import "context"

// addConsole mounts the console on the site.
func (s *Server) addConsole(context.Context) error { return nil }
