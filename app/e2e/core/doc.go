// Package core tests links, the API, accounts and the command line from the outside, against the real app.
package core
