package engine

import "github.com/dop251/goja"

func (r *Run) defineGlobals() {
	r.inheritLazily(r.vm.GlobalObject(), r.newGlobal,
		"context", "model", "shortenedUrls", "console", "logs", "httpClient", "URL", "URLSearchParams")
}

func (r *Run) newGlobal(name string) goja.Value {
	switch name {
	case "context":
		return r.newContext()
	case "model":
		return r.newModel()
	case "shortenedUrls":
		return r.newShortenedUrls()
	case "console":
		return r.newConsole()
	case "logs":
		return r.newLogs()
	case "httpClient":
		return r.newHTTPClient()
	case "URL":
		return r.newURLClass()
	default:
		return r.paramsClass().constructor
	}
}
