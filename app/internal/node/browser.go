package node

import (
	"net/http"

	"shorturl/app/internal/api"
	"shorturl/app/internal/browsers"
)

// admitBrowsers lets pages call the API without a key.
func (s *Server) admitBrowsers(calls *api.Handler) http.Handler {
	calls.SignIn = browsers.NewSignIn(s.Config, s.Proxies, s.Accounts, s.Now, s.Log).Actor
	return browsers.CORS(s.Config.Server.AllowedOrigins, calls)
}
