package node

import (
	"net/http"

	"shorturl/app/internal/api"
)

// admitBrowsers lets pages call the API without a key.
func (s *Server) admitBrowsers(calls *api.Handler) http.Handler { return calls }
